// Sums histograms over the workers of a row split.
//
// A tree's first waves are so small that every worker gets all sums (an allreduce), and finds the
// same splits by itself. After those, the tree's features are divided among the workers. Each
// receives the sums for its own share only (a reduce-scatter). That takes fewer bytes, but a second
// exchange in which the workers compare their splits. Only these larger waves use NCCL.
#pragma once

#include <vector>

#include "collective/context.h"
#include "collective/packed_exchange.h"
#include "core/layout.h"

namespace lightgbm_spark {

class HistogramExchange {
 public:
  explicit HistogramExchange(const ContextPtr& context);

  // Takes the mask of the tree's features.
  void StartTree(const Layout& layout, const std::vector<uint8_t>& features);

  // Returns true for the one wave of a tree from which on the features are divided.
  bool StartsDividing(const HistogramWave& wave);
  // The mask of this worker's share.
  const std::vector<uint8_t>& own_features() const { return own_features_; }

  // Sums the wave's histograms over all workers. The same messages carry this worker's row
  // `counts`, whose totals it returns.
  std::vector<int64_t> Sum(const HistogramWave& wave, const std::vector<int>& counts);

 private:
  ContextPtr context_;
  std::vector<uint8_t> features_, own_features_;
  // The start of each worker's share in `cells_`, and then the total.
  std::vector<int> starts_;
  Buffer<int> cells_;
  bool is_divided_ = false;
  PackedExchange packed_;
};

}  // namespace lightgbm_spark
