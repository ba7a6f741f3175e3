// Keeps the histograms of nodes that may still be opened, for histogram subtraction. If a node's is
// evicted, both children are built from their rows, which gives the same integers. So the pool's
// size affects the speed and never the tree.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "collective/context.h"
#include "tree/node.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

class HistogramPool {
 public:
  HistogramPool(const ContextPtr& context, int cells, const TreeSettings& settings)
      : slots_(CountSlots(*context, cells, settings)),
        memory_(context, "histograms", static_cast<size_t>(slots_) * cells) {}

  static double Budget(const Context& context, const TreeSettings& settings) {
    constexpr double kMaxBytes = 4.0 * (1 << 30);
    if (settings.pool_bytes > 0) return settings.pool_bytes;
    return std::min(kMaxBytes, context.kernels->FreeBytes() / 2.0);
  }
  // Nodes that are opened and then dropped have children too, so a pool wants two slots a leaf.
  static double WantedBytes(int cells, const TreeSettings& settings) {
    return 2.0 * settings.max_leaves * sizeof(Sums) * std::max(cells, 1);
  }

  Sums* data() const { return memory_.data(); }
  int slots() const { return slots_; }

  // Frees all slots but those that these nodes have.
  void Reset(const std::vector<Node>& nodes) {
    free_.resize(slots_);
    std::iota(free_.rbegin(), free_.rend(), 0);
    for (const Node& node : nodes) {
      if (node.slot >= 0) free_[slots_ - 1 - node.slot] = -1;
    }
    free_.erase(std::remove(free_.begin(), free_.end(), -1), free_.end());
  }

  // Returns a free slot. If there is none, it evicts the node of lowest gain outside this wave.
  int Acquire(std::vector<Node>* nodes, const std::vector<int>& wave, int first_new_node) {
    if (free_.empty()) {
      Node* victim = nullptr;
      for (int id = 0; id < first_new_node; ++id) {
        Node& node = (*nodes)[id];
        if (node.slot < 0 || (victim && node.best.gain >= victim->best.gain)) continue;
        if (std::find(wave.begin(), wave.end(), id) == wave.end()) victim = &node;
      }
      Release(victim);
    }
    const int slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void Release(Node* node) {
    if (node->slot >= 0) free_.push_back(node->slot);
    node->slot = -1;
  }

 private:
  static int CountSlots(const Context& context, int cells, const TreeSettings& settings) {
    const double bytes = std::min(Budget(context, settings), WantedBytes(cells, settings));
    const double own = std::max(bytes / sizeof(Sums) / std::max(cells, 1), 2.0);
    // The workers must open the same nodes, and build the same histograms.
    const std::vector<int> counts = context.communicator.Allgather<int>({static_cast<int>(own)});
    return *std::min_element(counts.begin(), counts.end());
  }

  int slots_;
  Buffer<Sums> memory_;
  std::vector<int> free_;
};

}  // namespace lightgbm_spark
