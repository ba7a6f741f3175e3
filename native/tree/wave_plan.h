// Chooses the nodes of the next wave. To open a node is to apply its best split and to search its
// children. A wave is a batch of nodes that are opened together, to keep the GPU busy.
//
// LightGBM splits one leaf at a time, best first. But a node's best split does not depend on when
// it is opened, so many are opened speculatively, and best-first growth is replayed on the gains
// known so far. Once the replay picks only opened nodes, it gives exactly the leaf-by-leaf tree.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "tree/node.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

// Limits how many nodes a wave opens. The less promising ones are often dropped later, so beyond
// the first few a wave takes only those that cost less together than one more wave would. All
// workers must reach the same limits, so the limits use nothing that differs between workers.
struct WaveLimits {
  WaveLimits(const Layout& layout, const TreeSettings& settings, int slots)
      : max_leaves(settings.max_leaves),
        width(std::min({settings.wave_width, max_leaves, Max(Min(kFew, slots / 2), slots / 4)})),
        keeps_all(settings.max_depth > 0 && std::ldexp(1, settings.max_depth) <= max_leaves + 1) {
    for (const Feature& feature : layout.features) {
      row_cost += settings.tree_feature_share;
      node_cost += settings.tree_feature_share * kBinCost * feature.bins;
    }
    row_cost += kGroupFeatures;  // This term is the cost of partitioning a row.
  }

  double CostOf(const Node& node) const { return node.all_rows * row_cost / 2 + node_cost; }

  // A cost of 1 is that of adding one cell to a histogram. The others are estimates.
  static constexpr double kWaveCost = 1e8, kBinCost = 60;
  static constexpr int kFew = 32;

  int max_leaves, width;
  bool keeps_all;  // Whether max_depth alone limits the tree, except for at most one last split.
  double row_cost = 0, node_cost = 0;
};

struct WavePlan {
  std::vector<ChosenSplit> splits;
  std::vector<int> to_open;
  // The lowest gain among the splits, or 0 if the tree has room for more.
  double cutoff = 0;
};

// Successive trees have similar cutoffs. So a wave takes every node above the last tree's cutoff,
// whatever it costs. If it has enough nodes near that cutoff, it takes none that are well below.
inline WavePlan PlanWave(const std::vector<Node>& nodes, const WaveLimits& limits,
                         std::optional<double> last_cutoff) {
  constexpr double kNear = 0.8;
  constexpr int kEnough = 16;
  WavePlan plan;
  // If the tree keeps all nodes, any order will do, and growth is replayed only once, at the end.
  for (int id = 0; limits.keeps_all && id < static_cast<int>(nodes.size()); ++id) {
    if (nodes[id].CanSplit() && !nodes[id].IsOpened()) plan.to_open.push_back(id);
    if (static_cast<int>(plan.to_open.size()) == limits.width) break;
  }
  if (!plan.to_open.empty()) return plan;

  // The greatest gain wins. As on the CPU, ties go to the lower feature and then the lower leaf.
  using Entry = std::tuple<double, int, int, int>;
  std::priority_queue<Entry> queue;
  const auto offer = [&](int node, int leaf) {
    const Candidate& best = nodes[node].best;
    if (nodes[node].CanSplit()) queue.emplace(best.gain, -best.column, -leaf, node);
  };

  double cost = 0, lowest = std::numeric_limits<double>::infinity();
  int near = 0;
  offer(0, 0);
  for (int leaves = 1; leaves < limits.max_leaves && !queue.empty(); ++leaves) {
    const int leaf = -std::get<2>(queue.top()), node = std::get<3>(queue.top());
    queue.pop();
    plan.splits.push_back({node, leaf});
    lowest = std::min(lowest, nodes[node].best.gain);
    if (nodes[node].IsOpened()) {
      offer(nodes[node].left, leaf);
      offer(nodes[node].left + 1, leaves);
    } else {
      const bool is_near = last_cutoff && lowest >= kNear * *last_cutoff;
      if (!is_near && near >= kEnough) break;
      near += is_near;
      plan.to_open.push_back(node);
      const int count = static_cast<int>(plan.to_open.size());
      const bool is_above = last_cutoff && lowest >= *last_cutoff;
      if (count >= limits.kFew && !is_above) cost += limits.CostOf(nodes[node]);
      if (count == limits.width || cost > limits.kWaveCost) break;
    }
  }
  if (static_cast<int>(plan.splits.size()) + 1 == limits.max_leaves) plan.cutoff = lowest;
  return plan;
}

}  // namespace lightgbm_spark
