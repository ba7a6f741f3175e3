// Sums histograms over the workers of a row split. The tree's features are divided among the
// workers. Each receives the sums for its own share only (a reduce-scatter), and searches those.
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

  // Sums the wave's histograms over all workers. Afterwards only this worker's share is valid.
  void Allreduce(const HistogramWave& wave);

 private:
  void Allreduce(const HistogramWave& wave, int first_job, int jobs);

  ContextPtr context_;
  std::vector<uint8_t> features_, own_features_;
  // The start of each worker's share in `cells_`, and then the total.
  std::vector<int64_t> starts_;
  Buffer<int> cells_;
  Buffer<Sums> packed_;
  std::vector<Sums> sent_, received_;
};

}  // namespace lightgbm_spark
