// Grows one tree, wave after wave. There is no CUDA and no LightGBM in here.
#pragma once

#include <vector>

#include "kernels/buffer.h"
#include "tree/histogram_pool.h"
#include "tree/node.h"
#include "tree/split_finder.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

class Grower {
 public:
  Grower(DevicePtr device, const Layout& layout, BinView bins, TreeSettings settings);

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
  void SearchRoot(Bag bag, Part in_bag, Key key);
  void Open(const std::vector<int>& parents);
  void AddChildren(int parent);
  Rule RuleOf(const Node& node, std::vector<uint32_t>* bitsets) const;
  void AssignHistograms(int job, const std::vector<int>& parents, int first_new_node, Wave* wave);
  void BuildAndSearch(const Wave& wave);

  DevicePtr device_;
  const Layout& layout_;
  BinView bins_;
  TreeSettings settings_;
  Buffer<Group> groups_;
  Buffer<int> orders_, moved_;
  Buffer<uint32_t> bitsets_;
  HistogramPool pool_;
  int width_;
  SplitFinder finder_;

  const Gradient* gradients_ = nullptr;
  GrownTree tree_;
};

}  // namespace lightgbm_spark
