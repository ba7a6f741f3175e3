// Which nodes to open next. A node's best split does not depend on when it is opened, so many are
// opened at once, and best-first growth is replayed on the gains known so far. When the replay
// picks no node that is still unopened, it is exactly the tree that one leaf at a time would give.
#pragma once

#include <queue>
#include <tuple>
#include <vector>

#include "tree/node.h"

namespace lightgbm_spark {

struct WavePlan {
  std::vector<Pick> splits;
  std::vector<int> to_open;  // The most promising first.
};

inline WavePlan PlanWave(const std::vector<Node>& nodes, const Layout& layout, int most_leaves,
                         int width) {
  // The greatest gain; then, as on the CPU, the lower feature index and the lower leaf.
  using Entry = std::tuple<double, int, int, int>;
  std::priority_queue<Entry> queue;
  const auto offer = [&](int node, int leaf) {
    const Candidate& best = nodes[node].best;
    if (nodes[node].CanSplit())
      queue.emplace(best.gain, -layout.features[best.feature].index, -leaf, node);
  };

  WavePlan plan;
  offer(0, 0);
  for (int leaves = 1; leaves < most_leaves && !queue.empty(); ++leaves) {
    const int leaf = -std::get<2>(queue.top()), node = std::get<3>(queue.top());
    queue.pop();
    plan.splits.push_back({node, leaf});
    if (nodes[node].IsOpened()) {
      offer(nodes[node].left, leaf);
      offer(nodes[node].left + 1, leaves);
    } else {
      plan.to_open.push_back(node);
      if (static_cast<int>(plan.to_open.size()) == width) break;
    }
  }
  return plan;
}

}  // namespace lightgbm_spark
