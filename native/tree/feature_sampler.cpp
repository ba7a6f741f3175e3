#include "tree/feature_sampler.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace lightgbm_spark {

FeatureSampler::FeatureSampler(const Layout& layout, const TreeSettings& settings)
    : layout_(layout), settings_(settings) {
  std::unordered_map<int, int> feature_of_column;
  for (size_t at = 0; at < layout.features.size(); ++at) {
    feature_of_column[layout.features[at].index] = static_cast<int>(at);
  }
  for (const std::vector<int>& columns : settings.interactions) {
    std::vector<int>& features = interactions_.emplace_back();
    for (const int column : columns) {
      if (feature_of_column.count(column)) features.push_back(feature_of_column[column]);
    }
    std::sort(features.begin(), features.end());
  }
}

std::vector<uint8_t> FeatureSampler::StartTree(Key root) {
  const size_t count = layout_.features.size();
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  tree_features_ = Draw(std::move(all), ShareOf(count, settings_.tree_feature_share), root.With(2));
  std::vector<uint8_t> mask(count);
  for (const int at : tree_features_) mask[at] = 1;
  mask.resize(layout_.held);
  return mask;
}

void FeatureSampler::AppendNodeMask(const std::vector<Node>& nodes, int id,
                                    std::vector<uint8_t>* masks) const {
  const size_t first = masks->size();
  masks->resize(first + layout_.held);
  const size_t count = ShareOf(tree_features_.size(), settings_.node_feature_share);
  for (const int at : Draw(Interacting(nodes, id), count, nodes[id].path)) {
    if (at < layout_.held) (*masks)[first + at] = 1;
  }
}

// Keeps the `count` features with the lowest hashes, which is a draw without replacement.
std::vector<int> FeatureSampler::Draw(std::vector<int> features, size_t count, Key key) const {
  if (count >= features.size()) return features;
  key = KeyFor(Stream::kFeatures, settings_.feature_seed).With(key.bits);
  std::vector<std::pair<uint64_t, int>> hashed;
  for (const int at : features) hashed.emplace_back(key.With(layout_.features[at].index).bits, at);
  std::nth_element(hashed.begin(), hashed.begin() + count, hashed.end());
  features.resize(count);
  for (size_t n = 0; n < count; ++n) features[n] = hashed[n].second;
  return features;
}

// Returns the tree's features that share an interaction constraint with all the features that the
// node's ancestors split on.
std::vector<int> FeatureSampler::Interacting(const std::vector<Node>& nodes, int id) const {
  if (interactions_.empty()) return tree_features_;
  std::vector<uint8_t> permitted(layout_.features.size());
  for (const std::vector<int>& group : interactions_) {
    int above = nodes[id].parent;
    while (above >= 0 &&
           std::binary_search(group.begin(), group.end(), nodes[above].best.feature)) {
      above = nodes[above].parent;
    }
    if (above >= 0) continue;
    for (const int at : group) permitted[at] = 1;
  }
  std::vector<int> features;
  std::copy_if(tree_features_.begin(), tree_features_.end(), std::back_inserter(features),
               [&](int at) { return permitted[at]; });
  return features;
}

}  // namespace lightgbm_spark
