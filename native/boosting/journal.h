// The journal records each result that the learner returns to LightGBM, in order: the splits of
// each tree, and any renewed values of its leaves. A resumed fit repeats the same rounds with these
// results instead of growing trees. That restores the scores, DART's weights and every random
// generator bit for bit, without access to LightGBM's private state.
//
// Checkpoints hold journals, so later releases must be able to read this format.
#pragma once

#include <stdexcept>
#include <utility>
#include <vector>

namespace lightgbm_spark {

class Journal {
 public:
  using Entry = std::vector<double>;

  explicit Journal(std::vector<double> earlier) : numbers_(std::move(earlier)) {}

  // Each entry is stored as its length followed by its numbers.
  const std::vector<double>& numbers() const { return numbers_; }
  bool IsReplaying() const { return next_ < numbers_.size(); }

  // Returns the next recorded entry. If none is left, it calls `compute` and records the result.
  template <class Compute>
  Entry ReplayOrCompute(Compute compute) {
    if (!IsReplaying()) {
      const Entry entry = compute();
      numbers_.push_back(static_cast<double>(entry.size()));
      numbers_.insert(numbers_.end(), entry.begin(), entry.end());
    }
    const double length = numbers_[next_++];
    CheckFits(length >= 0 && length <= numbers_.size() - next_);
    const auto first = numbers_.begin() + next_;
    next_ += static_cast<size_t>(length);
    return Entry(first, numbers_.begin() + next_);
  }

  static void CheckFits(bool fits) {
    if (!fits) throw std::invalid_argument("The checkpoint does not fit this data.");
  }

 private:
  std::vector<double> numbers_;
  size_t next_ = 0;
};

}  // namespace lightgbm_spark
