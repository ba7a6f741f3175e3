// Partitions the rows of a wave and builds their histograms. It holds the two orders of the rows.
#pragma once

#include <vector>

#include "tree/sampled_columns.h"
#include "tree/wave_jobs.h"

namespace lightgbm_spark {

class WaveBuilder {
 public:
  WaveBuilder(const ContextPtr& context, const Layout& layout, const TreeBins& bins)
      : context_(context),
        rows_(bins.stored().rows),
        orders_(context, "the order of the rows", 2 * rows_),
        sampled_(context, layout, bins) {}

  // Takes the mask of the tree's features, and the memory of the histograms' slots.
  void StartTree(const std::vector<uint8_t>& features, FixedGradients gradients, Sums* pool) {
    sampled_.StartTree(features);
    gradients_ = gradients;
    pool_ = pool;
  }

  // The layout of the tree's histograms.
  const Layout& layout() const { return sampled_.layout(); }
  int* order(int number) const { return orders_.data() + number * rows_; }

  HistogramWave HistogramsOf(const DeviceWave& wave) const {
    return {sampled_.bins(),      sampled_.groups(),
            gradients_,           {OrderOf(wave, 0), OrderOf(wave, 1)},
            wave.moved,           pool_,
            layout().cells,       wave.histograms,
            wave.histogram_count, wave.expected_rows};
  }

  void Build(const DeviceWave& wave) const {
    const PartitionWave partition{
        wave.partition_bins, wave.bitsets,    {OrderOf(wave, 0), OrderOf(wave, 1)},
        wave.moved,          wave.partitions, wave.partition_count,
        wave.tiles};
    const HistogramWave histograms = HistogramsOf(wave);
    Kernels& kernels = *context_->kernels;
    kernels.RunWave(partition, histograms, layout());
    if (!layout().IsSparse() || histograms.count == 0) return;
    const AddSparseRows add{histograms};
    kernels.ForEach(add.Teams() * AddSparseRows::kTeamThreads, add);
    kernels.ForEach(int64_t{histograms.count} * layout().held,
                    FillZeroBins{histograms, layout().held});
  }

 private:
  int* OrderOf(const DeviceWave& wave, int number) const {
    return wave.unwritten_order == number ? nullptr : order(number);
  }

  ContextPtr context_;
  int64_t rows_;
  Buffer<int> orders_;
  SampledColumns sampled_;
  FixedGradients gradients_{};
  Sums* pool_ = nullptr;
};

}  // namespace lightgbm_spark
