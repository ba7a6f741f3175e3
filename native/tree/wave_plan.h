// Which nodes to open next. A node's best split does not depend on when it is opened, so many are
// opened at once, and best-first growth is replayed on the gains known so far. When the replay
// picks no node that is still unopened, it is exactly the tree that one leaf at a time would give.
#pragma once

#include <algorithm>
#include <queue>
#include <tuple>
#include <vector>

#include "tree/node.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

// How many nodes a wave opens. The less promising ones are often dropped later, so beyond the first
// few a wave takes only those that cost less together than one more wave would. Every worker must
// come to the same limits, so they depend on nothing that is a worker's own.
struct WaveLimits {
  WaveLimits(const Layout& layout, const TreeSettings& settings, int slots)
      : max_leaves(settings.max_leaves),
        width(std::min({settings.wave_width, max_leaves, Max(Min(kFew, slots / 2), slots / 4)})),
        keeps_all(settings.max_depth > 0 && std::ldexp(1, settings.max_depth) <= max_leaves + 1) {
    for (const Feature& feature : layout.features) {
      row_cost += settings.tree_feature_share;
      node_cost += settings.tree_feature_share * kBinCost * feature.bins;
    }
    row_cost += kGroupFeatures;  // The partition.
  }

  double CostOf(const Node& node) const { return node.all_rows * row_cost / 2 + node_cost; }

  // A cost of 1 is that of adding one cell to a histogram. The others are estimates.
  static constexpr double kWaveCost = 1e8, kBinCost = 60;
  static constexpr int kFew = 32;

  int max_leaves, width;
  bool keeps_all;  // Whether the depth alone limits the tree, but for one last split at most.
  double row_cost = 0, node_cost = 0;
};

struct WavePlan {
  std::vector<Pick> splits;
  std::vector<int> to_open;
};

inline WavePlan PlanWave(const std::vector<Node>& nodes, const Layout& layout,
                         const WaveLimits& limits) {
  WavePlan plan;
  // Then the order does not matter, and the growth is replayed only once, at the end.
  for (int id = 0; limits.keeps_all && id < static_cast<int>(nodes.size()); ++id) {
    if (nodes[id].CanSplit() && !nodes[id].IsOpened()) plan.to_open.push_back(id);
    if (static_cast<int>(plan.to_open.size()) == limits.width) break;
  }
  if (!plan.to_open.empty()) return plan;

  // The greatest gain; then, as on the CPU, the lower feature index and the lower leaf.
  using Entry = std::tuple<double, int, int, int>;
  std::priority_queue<Entry> queue;
  const auto offer = [&](int node, int leaf) {
    const Candidate& best = nodes[node].best;
    if (nodes[node].CanSplit())
      queue.emplace(best.gain, -layout.features[best.feature].index, -leaf, node);
  };

  double cost = 0;
  offer(0, 0);
  for (int leaves = 1; leaves < limits.max_leaves && !queue.empty(); ++leaves) {
    const int leaf = -std::get<2>(queue.top()), node = std::get<3>(queue.top());
    queue.pop();
    plan.splits.push_back({node, leaf});
    if (nodes[node].IsOpened()) {
      offer(nodes[node].left, leaf);
      offer(nodes[node].left + 1, leaves);
    } else {
      plan.to_open.push_back(node);
      const int count = static_cast<int>(plan.to_open.size());
      if (count >= limits.kFew) cost += limits.CostOf(nodes[node]);
      if (count == limits.width || cost > limits.kWaveCost) break;
    }
  }
  return plan;
}

}  // namespace lightgbm_spark
