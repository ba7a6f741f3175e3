// Grows one tree leaf-wise, in waves (see wave_plan.h). Each wave partitions the rows of a batch of
// nodes, builds their children's histograms and finds the children's best splits. This code depends
// on neither CUDA nor LightGBM.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "collective/context.h"
#include "collective/histogram_exchange.h"
#include "collective/row_router.h"
#include "tree/fixed_point.h"
#include "tree/histogram_pool.h"
#include "tree/leaf_renewal.h"
#include "tree/node.h"
#include "tree/split_finder.h"
#include "tree/top_levels.h"
#include "tree/wave_builder.h"
#include "tree/wave_plan.h"

namespace lightgbm_spark {

class Grower {
 public:
  // The memory for each row: an entry in each of the two orders, and a quantized gradient.
  static constexpr int kRowBytes = 2 * sizeof(int) + sizeof(QuantizedGradient);

  // `router` is null unless the columns are split. Grow leaves it with every row at its leaf.
  Grower(ContextPtr context, const Layout& layout, const TreeBins& bins, RowRouter* router,
         TreeSettings settings);

  // `key` identifies the tree for random draws. The result is valid until the next call.
  const GrownTree& Grow(const Gradient* gradients, Bag bag, Key key);

 private:
  void StartTree(Key key);
  Wave RootWave(Bag bag, Key key);
  void SetRootSums();
  void OpenRootTogether(Wave root);
  void OpenTopLevels(const Wave& root);
  void Open(std::vector<int> parents);
  bool OpenByCounting(int parent);
  void Route(const std::vector<int>& parents, Wave* wave);
  void AssignHistograms(int job, const std::vector<int>& parents, int first_new_node, Wave* wave);
  DeviceWave Send(const Wave& wave);
  void ReleaseIfUnneeded(Node* node);
  // These three return how many rows each partition job sent left and right.
  Counts RunAlone(const Wave& wave);
  Counts RunTogether(Wave* wave);
  Counts BuildAndSum(const Wave& wave, const DeviceWave& sent);
  void Search(const Wave& wave, const DeviceWave& sent);

  ContextPtr context_;
  const Layout& layout_;
  const TreeBins& bins_;
  int rows_;
  RowRouter* router_;
  std::optional<HistogramExchange> exchange_;
  TreeSettings settings_;
  FeatureSampler sampler_;
  FixedPointConverter converter_;
  LeafRenewal renewal_;
  Buffer<uint32_t> routed_bitsets_;
  WaveUpload upload_;
  WaveBuilder builder_;
  HistogramPool pool_;
  WaveLimits limits_;
  SplitFinder finder_;
  TopLevels top_levels_;

  // The cutoff of each class's last tree, by the address of its gradients.
  std::map<const Gradient*, std::optional<double>> cutoffs_;
  FixedPoint fixed_{};
  bool has_bag_ = false;
  GrownTree tree_;
};

}  // namespace lightgbm_spark
