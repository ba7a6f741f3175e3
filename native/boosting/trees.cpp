#include "boosting/trees.h"

#include <vector>

namespace lightgbm_spark {
namespace {

using LightGBM::Tree;

// Tree has no accessors for these. A derived class may name them, and so point to them.
struct TreeFields : Tree {
  static constexpr auto kDecisions = &TreeFields::decision_type_;
  static constexpr auto kBitsetStarts = &TreeFields::cat_boundaries_inner_;
  static constexpr auto kBitsets = &TreeFields::cat_threshold_inner_;
};

}  // namespace

std::unique_ptr<Tree> ToLightGBM(const GrownTree& grown, const Layout& layout,
                                 const LightGBM::Dataset& dataset, double min_gain) {
  auto tree = std::make_unique<Tree>(static_cast<int>(grown.splits.size()) + 2, false, false);
  tree->SetLeafOutput(0, grown.splits.empty() ? 0 : grown.nodes[0].output);
  for (const auto [id, leaf] : grown.splits) {
    const Node &node = grown.nodes[id], &left = grown.nodes[node.left],
               &right = grown.nodes[node.left + 1];
    const Feature& feature = layout.features[node.best.feature];
    const double left_weight = static_cast<double>(left.sums.h) / grown.scale.h;
    const double right_weight = static_cast<double>(right.sums.h) / grown.scale.h;
    const float gain = static_cast<float>(node.best.gain + min_gain);
    const LightGBM::MissingType missing = dataset.FeatureBinMapper(feature.inner)->missing_type();
    if (!feature.categorical) {
      tree->Split(leaf, feature.inner, feature.index, node.best.threshold,
                  dataset.RealThreshold(feature.inner, node.best.threshold), left.output,
                  right.output, left.rows.count, right.rows.count, left_weight, right_weight, gain,
                  missing, MissingGoesLeft(feature, node.best));
      continue;
    }
    std::vector<int> values;
    for (const int bin : node.categories)
      values.push_back(static_cast<int>(dataset.RealThreshold(feature.inner, bin)));
    std::vector<uint32_t> bin_set, value_set;
    const int bin_words = AppendBitset(node.categories, &bin_set);
    const int value_words = AppendBitset(values, &value_set);
    tree->SplitCategorical(leaf, feature.inner, feature.index, bin_set.data(), bin_words,
                           value_set.data(), value_words, left.output, right.output,
                           left.rows.count, right.rows.count, left_weight, right_weight, gain,
                           missing);
  }
  return tree;
}

DeviceTree::DeviceTree(const DevicePtr& device, const Layout& layout)
    : layout_(layout),
      nodes_(device, "a tree"),
      bitsets_(device, "a tree"),
      leaf_values_(device, "a tree") {}

void DeviceTree::Assign(const Tree& tree) {
  std::vector<TreeNode> nodes;
  for (int node = 0; node + 1 < tree.num_leaves(); ++node) {
    const Feature& feature =
        layout_.features[layout_.feature_of_inner[tree.split_feature_inner(node)]];
    const bool missing_left =
        Tree::GetDecisionType((tree.*TreeFields::kDecisions)[node], kDefaultLeftMask);
    Rule rule{feature.column, static_cast<int>(tree.threshold_in_bin(node)), 0,
              feature.MissingBin(), missing_left};
    if (feature.categorical) {
      const int* starts = &(tree.*TreeFields::kBitsetStarts)[rule.threshold];
      rule.threshold = starts[0];
      rule.words = starts[1] - starts[0];
    }
    nodes.push_back({rule, tree.left_child(node), tree.right_child(node)});
  }
  std::vector<double> values;
  for (int leaf = 0; leaf < tree.num_leaves(); ++leaf) values.push_back(tree.LeafOutput(leaf));
  nodes_.Assign(nodes);
  bitsets_.Assign(tree.*TreeFields::kBitsets);
  leaf_values_.Assign(values);
}

}  // namespace lightgbm_spark
