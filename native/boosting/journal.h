// What the learner has answered LightGBM, in order: the splits of each tree, and any new values of
// its leaves. A resumed fit runs the same rounds again with these answers, and grows nothing. So
// scores, DART's weights and every generator come back to the bit, with no access to any of them.
//
// Checkpoints hold journals, so later releases must read this layout.
#pragma once

#include <stdexcept>
#include <utility>
#include <vector>

namespace lightgbm_spark {

class Journal {
 public:
  using Entry = std::vector<double>;

  explicit Journal(std::vector<double> earlier) : numbers_(std::move(earlier)) {}

  // Each entry is its length and then its numbers.
  const std::vector<double>& numbers() const { return numbers_; }
  bool IsReplaying() const { return next_ < numbers_.size(); }

  // The next entry, or else what `compute` gives, which becomes one.
  template <class Compute>
  Entry Answer(Compute compute) {
    if (!IsReplaying()) {
      const Entry entry = compute();
      numbers_.push_back(static_cast<double>(entry.size()));
      numbers_.insert(numbers_.end(), entry.begin(), entry.end());
    }
    const double length = numbers_[next_++];
    Demand(length >= 0 && length <= numbers_.size() - next_);
    const auto first = numbers_.begin() + next_;
    next_ += static_cast<size_t>(length);
    return Entry(first, numbers_.begin() + next_);
  }

  static void Demand(bool fits) {
    if (!fits) throw std::invalid_argument("The checkpoint does not fit this data.");
  }

 private:
  std::vector<double> numbers_;
  size_t next_ = 0;
};

}  // namespace lightgbm_spark
