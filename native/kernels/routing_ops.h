// The operations by which the workers of a column split tell each other where each row goes.
#pragma once

#include "kernels/row_ops.h"

namespace lightgbm_spark {

// Sets the bit of each row that a split on one of this worker's columns sends right. A thread
// handles eight rows.
struct MarkSides {
  TreeWalk walk;
  const int* places;
  uint8_t* bits;

  PORTABLE void operator()(int64_t index) const {
    int byte = 0;
    for (int64_t row = 8 * index; row < Min(8 * index + 8, walk.bins.rows); ++row) {
      const int at = places[row];
      if (at < 0) continue;
      const Rule& rule = walk.nodes[at].rule;
      if (rule.is_held && !walk.GoesLeft(rule, row)) byte |= 1 << row % 8;
    }
    bits[index] = static_cast<uint8_t>(byte);
  }
};

// Moves each row down to a child of its node, using the combined bits of all workers.
struct FollowSides {
  const TreeNode* nodes;
  const uint8_t* bits;
  int* places;
  uint8_t* sides;

  PORTABLE void operator()(int64_t row) const {
    const int at = places[row];
    sides[row] = bits[row / 8] >> row % 8 & 1;
    if (at >= 0) places[row] = sides[row] ? nodes[at].right : nodes[at].left;
  }
};

}  // namespace lightgbm_spark
