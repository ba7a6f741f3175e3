// Sums histograms over the workers of a row split. The tree's features are divided among the
// workers. Each receives the sums for its own share only (a reduce-scatter), and searches those.
// NCCL adds them up on the GPUs. Without it they go through the hosts, and travel bit-packed, since
// the sums of small nodes need far fewer than their 64 bits.
#pragma once

#include <vector>

#include "collective/bit_packing.h"
#include "collective/context.h"
#include "core/layout.h"

namespace lightgbm_spark {

class HistogramExchange {
 public:
  explicit HistogramExchange(const ContextPtr& context);

  // Takes the mask of the tree's features, and returns that of this worker's share.
  const std::vector<uint8_t>& StartTree(const Layout& layout, const std::vector<uint8_t>& features);

  // Sums the wave's histograms over all workers. Afterwards only this worker's share is valid. The
  // same messages carry this worker's row `counts`, whose totals it returns. No node of the wave
  // has more than `max_rows` on all workers together.
  std::vector<int64_t> Sum(const HistogramWave& wave, const std::vector<int>& counts,
                           int64_t max_rows);

 private:
  void SumJobs(const HistogramWave& wave, int first_job, int jobs, IntegerTable counts);
  void SumOnDevices(int columns, IntegerTable counts);
  void SumOnHosts(int columns, IntegerTable counts);
  void Exchange(IntegerTable sums, IntegerTable counts);
  IntegerTable ShareOf(IntegerTable sums, int worker) const {
    return sums.Rows(starts_[worker], starts_[worker + 1]);
  }

  ContextPtr context_;
  std::vector<uint8_t> features_, own_features_;
  // The start of each worker's share in `cells_`, and then the total.
  std::vector<int64_t> starts_;
  Buffer<int> cells_;
  int words_of_cell_ = 2;  // In the present wave.
  Buffer<int64_t> listed_, counts_;
  std::vector<int64_t> on_host_;
  std::vector<uint8_t> sent_, received_;
};

}  // namespace lightgbm_spark
