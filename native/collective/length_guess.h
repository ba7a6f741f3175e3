// Guesses how long the next message from one worker to another will be, because NCCL must be told
// before it has been packed. Both workers see the same lengths, so they make the same guess.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/packing_ops.h"

namespace lightgbm_spark {

class LengthGuess {
 public:
  // The sums are largest at the root, and shrink from wave to wave.
  void StartTree() { words_of_cell_ = std::max(words_of_cell_, std::exchange(most_, 0)); }

  // It errs high, since a guess that is too low costs another exchange.
  int64_t Of(const PackedCells& message) const {
    const double words = message.listed.Size() * words_of_cell_;
    const auto spare = static_cast<int64_t>(words * kSpareShare + std::min(words, kSpareWords));
    return std::min(message.MinWords() + static_cast<int64_t>(words) + spare, message.MaxWords());
  }

  void Learn(const PackedCells& message, int64_t length) {
    if (message.listed.Size() == 0) return;
    words_of_cell_ = static_cast<double>(length - message.MinWords()) / message.listed.Size();
    most_ = std::max(most_, words_of_cell_);
  }

 private:
  static constexpr double kSpareShare = 1.0 / 32, kSpareWords = 1024;

  double words_of_cell_ = 0, most_ = 0;
};

}  // namespace lightgbm_spark
