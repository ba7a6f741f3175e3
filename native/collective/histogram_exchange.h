// Sums histograms over the workers of a row split.
//
// In a tree's first waves every worker gets all sums (an allreduce), and finds the same splits by
// itself. After those, the tree's features are divided among the workers. Each receives the sums
// for its own share only (a reduce-scatter). That takes fewer bytes, but a second exchange in which
// the workers compare their splits.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "collective/context.h"
#include "collective/packed_exchange.h"
#include "core/layout.h"

namespace lightgbm_spark {

class HistogramExchange {
 public:
  // Builds the histograms of the wave's jobs from `first` to before `end`.
  using Build = std::function<void(int first, int end)>;

  HistogramExchange(const ContextPtr& context, int max_leaves);

  // Takes the mask of the tree's features.
  void StartTree(const Layout& layout, const std::vector<uint8_t>& features);

  // Returns true for the one wave of a tree from which on the features are divided.
  bool StartsDividing(const HistogramWave& wave);
  // The positions of the first feature of this worker's share, and of the one after its last.
  std::pair<int, int> own_features() const { return own_features_; }

  // Builds the wave's histograms in batches, and sums each batch over all workers while the device
  // builds the next. `rows` estimates the rows of each job on all workers, and must ascend. The
  // same messages carry the first `counts` entries of `wave.moved`.
  Counts Sum(const HistogramWave& wave, const std::vector<int64_t>& rows, int counts,
             const Build& build);
  // The sums of those counts, on the device.
  const int64_t* all_counts() const { return packed_.all_counts(); }
  // Fills in the bins that Sum has left out, from the sums of the wave's nodes.
  void Complete(const HistogramWave& wave, const SearchNode* nodes, int count) const;

 private:
  // A range of `cells_`, and one of `short_features_`.
  struct Share {
    int first_cell, end_cell, first_short, end_short;
  };

  Share ShareOf(int worker) const;
  std::vector<int> BatchEnds(const std::vector<int64_t>& rows) const;
  int SmallJobs(const std::vector<int64_t>& rows, int64_t cells) const;
  std::vector<ListedCells> CellsOf(const HistogramWave& wave, int first, int end) const;

  ContextPtr context_;
  DevicePtr side_;  // Its queue works on the messages, while the context's builds histograms.
  PackedExchange packed_;

  std::vector<uint8_t> features_;
  int feature_count_ = 0;
  std::pair<int, int> own_features_;
  Buffer<int> cells_;
  Buffer<ShortFeature> short_features_;
  // Where each worker's share starts in those two, and then their sizes.
  std::vector<int> cell_starts_, short_starts_;

  bool is_divided_ = false;
  // How many histograms have been summed. Before the first tree, a guess stands in for the last.
  int64_t jobs_of_tree_, jobs_of_last_tree_ = 0;
};

}  // namespace lightgbm_spark
