// Grows the trees of a round, one for each class. The trees do not depend on each other, and a
// small one leaves the GPU idle between its waves. So a worker that trains alone grows several at
// once, each with its own thread and its own queue of kernels, as far as memory allows.
#pragma once

#include <LightGBM/config.h>

#include <memory>
#include <vector>

#include "boosting/journal.h"
#include "boosting/scores.h"
#include "tree/grower.h"

namespace lightgbm_spark {

class ClassGrowers {
 public:
  ClassGrowers(const ContextPtr& context, const Layout& layout, DeviceScores* scores,
               const LightGBM::Config& config, int wave_width);

  // Returns false if another booster on the same bins has rearranged them.
  bool CanRead(BinView bins) const { return bins.by_columns == bins_.stored().by_columns; }
  void StartRound() { is_grown_ = false; }
  // Returns the tree of class `k`. Within a round, the classes must be asked for in rising order.
  Journal::Entry Grow(int k, GradientView gradients, Bag bag, int round);

 private:
  ContextPtr context_;
  const Layout& layout_;
  TreeSettings settings_;
  TreeBins bins_;
  std::vector<std::unique_ptr<Grower>> growers_;
  std::vector<Journal::Entry> ahead_;  // The round's trees by class, once `is_grown_` is set.
  bool is_grown_ = false;
};

}  // namespace lightgbm_spark
