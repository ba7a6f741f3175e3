// Exact quantiles of the residuals in each leaf, as LightGBM defines them. The device finds them by
// counting, so the workers of a row split exchange only counts.
#pragma once

#include <optional>
#include <vector>

#include "collective/context.h"

namespace lightgbm_spark {

class Quantiles {
 public:
  explicit Quantiles(const ContextPtr& context);

  // Returns the quantile over all rows.
  double OfAll(const Residuals& residuals);
  // Returns, for each leaf of a tree, the quantile over the in-bag rows that reach it.
  std::vector<double> OfLeaves(const Residuals& residuals, const TreeWalk& walk, Bag bag,
                               int leaves);

 private:
  std::vector<double> Find(const Residuals& residuals, int leaves);
  void AddUpWorkers(int64_t cells);

  ContextPtr context_;
  Buffer<int> leaf_of_row_;
  Buffer<Selection> selections_;
  Buffer<Tally> counts_, totals_;
};

}  // namespace lightgbm_spark
