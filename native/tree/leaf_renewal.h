// Implements `quant_train_renew_leaf`: after a tree has been grown on quantized gradients, its
// leaves get the values of the exact ones.
#pragma once

#include <algorithm>
#include <vector>

#include "collective/context.h"
#include "tree/node.h"

namespace lightgbm_spark {

class LeafRenewal {
 public:
  explicit LeafRenewal(const ContextPtr& context)
      : context_(context), tiles_(context, kPurpose), sums_(context, kPurpose) {}

  void Renew(GrownTree* tree, const FixedGradients& exact, const int* const (&orders)[2],
             const SplitSettings& settings) {
    const std::vector<int> leaves = tree->LeafNodes();
    std::vector<SumLeafGradients::Tile> tiles;
    // A leaf may have been opened in vain, and then only the nodes at the bottom still have their
    // rows.
    const std::vector<int> leaf_of_node = tree->LeafOfNode();
    for (size_t id = 0; id < tree->nodes.size(); ++id) {
      if (tree->nodes[id].IsOpened()) continue;
      const auto [order, begin, count] = tree->nodes[id].rows;
      for (int64_t at = 0; at < count; at += kRows) {
        const int size = static_cast<int>(Min(kRows, count - at));
        tiles.push_back({orders[order] + begin + at, size, leaf_of_node[id]});
      }
    }
    tiles_.Assign(tiles);
    sums_.AssignZeros(2 * leaves.size());
    context_->kernels->ForEachBlock(tiles.size(),
                                    SumLeafGradients{exact.floats, exact.scale, tiles_.data(),
                                                     reinterpret_cast<Sums*>(sums_.data())});
    std::vector<int64_t> sums = sums_.Read(2 * leaves.size());
    context_->communicator.AllreduceSum(&sums);

    for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
      Node& node = tree->nodes[leaves[leaf]];
      const Part all{{sums[2 * leaf], sums[2 * leaf + 1]}, node.all_rows};
      // LightGBM drops the bounds here, and so breaks monotone constraints.
      const double value = NodeMath(settings, exact.scale, all, 0, {}).FreeOutput();
      node.output = Max(node.bounds.least, Min(node.bounds.most, value));
    }
  }

 private:
  static constexpr const char* kPurpose = "the sums of the leaves";
  static constexpr int64_t kRows = 16 * kBlockThreads;

  ContextPtr context_;
  Buffer<SumLeafGradients::Tile> tiles_;
  Buffer<int64_t> sums_;
};

}  // namespace lightgbm_spark
