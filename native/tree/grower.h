// Grows one tree, wave after wave. There is no CUDA and no LightGBM in here.
#pragma once

#include <optional>
#include <vector>

#include "kernels/buffer.h"
#include "team/histogram_exchange.h"
#include "team/row_router.h"
#include "tree/fixed_point.h"
#include "tree/histogram_pool.h"
#include "tree/node.h"
#include "tree/split_columns.h"
#include "tree/split_finder.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

class Grower {
 public:
  // `router` is null unless the columns are split. It is left with every row at its leaf.
  Grower(DevicePtr device, const Layout& layout, BinView bins, RowRouter* router,
         TreeSettings settings);

  // `key` names the tree among those of the model.
  GrownTree Grow(const Gradient* gradients, Bag bag, Key key);

 private:
  // The work of one wave, as it is gathered.
  struct Wave {
    PartitionWave partition;
    HistogramWave histograms;
    std::vector<uint32_t> bitsets;
    std::vector<SplitFinder::Request> requests;
  };

  Wave NewWave();
  void SearchRoot(Bag bag, const FixedPoint& fixed, Key key);
  void Open(const std::vector<int>& parents);
  void Route(const std::vector<int>& parents, PartitionWave* partition);
  void AddChildren(int parent);
  Rule RuleOf(const Node& node, std::vector<uint32_t>* bitsets) const;
  void AssignHistograms(int job, const std::vector<int>& parents, int first_new_node, Wave* wave);
  void Build(const HistogramWave& histograms);
  std::vector<int> AddUp(const Wave& wave, int jobs);
  void Search(const Wave& wave);

  DevicePtr device_;
  const Layout& layout_;
  BinView bins_;
  RowRouter* router_;
  std::optional<HistogramExchange> exchange_;
  TreeSettings settings_;
  Buffer<Group> groups_;
  Buffer<int> orders_, moved_, all_moved_;
  Buffer<uint32_t> bitsets_;
  SplitColumns columns_;
  HistogramPool pool_;
  int width_;
  SplitFinder finder_;

  const Gradient* gradients_ = nullptr;
  GrownTree tree_;
};

}  // namespace lightgbm_spark
