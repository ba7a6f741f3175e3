// Chooses the features that a tree, and each of its nodes, may split on. Draws are made among the
// features of all workers, but the masks cover only the held features, in the layout's order.
#pragma once

#include <vector>

#include "core/layout.h"
#include "tree/node.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

class FeatureSampler {
 public:
  FeatureSampler(const Layout& layout, const TreeSettings& settings);

  // Draws the features of the tree with this root, and returns their mask.
  std::vector<uint8_t> StartTree(Key root);

  bool VariesByNode() const { return settings_.node_feature_share < 1 || !interactions_.empty(); }
  void AppendNodeMask(const std::vector<Node>& nodes, int id, std::vector<uint8_t>* masks) const;

 private:
  std::vector<int> Draw(std::vector<int> features, size_t count, Key key) const;
  std::vector<int> Interacting(const std::vector<Node>& nodes, int id) const;

  const Layout& layout_;
  const TreeSettings& settings_;
  std::vector<std::vector<int>> interactions_;  // Sorted lists of positions in the layout.
  std::vector<int> tree_features_;
};

}  // namespace lightgbm_spark
