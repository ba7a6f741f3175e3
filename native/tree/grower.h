// Grows one tree, wave after wave. There is no CUDA and no LightGBM in here.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "collective/context.h"
#include "collective/histogram_exchange.h"
#include "collective/row_router.h"
#include "tree/fixed_point.h"
#include "tree/histogram_pool.h"
#include "tree/node.h"
#include "tree/sampled_columns.h"
#include "tree/split_columns.h"
#include "tree/split_finder.h"
#include "tree/tree_settings.h"
#include "tree/wave_plan.h"
#include "tree/wave_upload.h"

namespace lightgbm_spark {

class Grower {
 public:
  // `router` is null unless the columns are split. It is left with every row at its leaf.
  Grower(ContextPtr context, const Layout& layout, BinView bins, RowRouter* router,
         TreeSettings settings);

  // `key` names the tree among those of the model. The result lasts until the next call.
  const GrownTree& Grow(const Gradient* gradients, Bag bag, Key key);

 private:
  // The work of one wave, as it is gathered.
  struct Wave {
    std::vector<PartitionWave::Job> partitions;
    BinView partition_bins;
    int tiles = 0;
    std::vector<uint32_t> bitsets;
    std::vector<int> moved;  // What PartitionWave::moved starts as.
    std::vector<HistogramWave::Job> histograms;
    int64_t expected_rows = 0;
    std::vector<SplitFinder::Request> requests;

    void AddPartition(RowRange rows, Rule rule);
  };

  // The rows that each partition job sent left, and right.
  struct Moved {
    std::vector<int> own, all;
  };

  void StartTree(Bag bag, Key key);
  void SearchRoot(Bag bag, const FixedPoint& fixed, Key key);
  void Open(const std::vector<int>& parents);
  void Route(const std::vector<int>& parents, Wave* wave);
  void AddChildren(int parent);
  Rule RuleOf(const Node& node, std::vector<uint32_t>* bitsets) const;
  void AssignHistograms(int job, const std::vector<int>& parents, int first_new_node, Wave* wave);
  Moved Run(const Wave& wave);
  std::vector<int> AddUp(const std::vector<int>& own);

  ContextPtr context_;
  const Layout& layout_;
  BinView bins_;
  RowRouter* router_;
  std::optional<HistogramExchange> exchange_;
  TreeSettings settings_;
  FeatureSampler sampler_;
  Buffer<int> orders_, all_moved_;
  Buffer<uint32_t> routed_bitsets_;
  WaveUpload upload_;
  SplitColumns columns_;
  SampledColumns sampled_;
  HistogramPool pool_;
  WaveLimits limits_;
  SplitFinder finder_;

  std::map<const Gradient*, FixedPoint> fixed_points_;  // The last of each class.
  const Gradient* gradients_ = nullptr;
  GrownTree tree_;
};

}  // namespace lightgbm_spark
