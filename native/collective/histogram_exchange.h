// Row split: the tree's features are shared out among the workers, and each receives the sums of
// all rows for its own share alone, which it then searches.
#pragma once

#include <vector>

#include "collective/context.h"
#include "core/layout.h"

namespace lightgbm_spark {

class HistogramExchange {
 public:
  explicit HistogramExchange(const ContextPtr& context);

  // Takes the mask of the tree's features, and returns that of this worker's share.
  const std::vector<uint8_t>& StartTree(const Layout& layout, const std::vector<uint8_t>& features);

  // Afterwards the wave's histograms are of no use outside this worker's share.
  void AddUp(const HistogramWave& wave);

 private:
  void AddUp(const HistogramWave& wave, int first_job, int jobs);

  ContextPtr context_;
  std::vector<uint8_t> features_, own_features_;
  std::vector<int64_t> starts_;  // Of each worker's share of the cells, and then their number.
  Buffer<int> cells_;
  Buffer<Sums> packed_;
  std::vector<Sums> sent_, received_;
};

}  // namespace lightgbm_spark
