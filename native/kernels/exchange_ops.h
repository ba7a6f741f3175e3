// Operations that pack what the workers exchange, so that little data crosses the network.
#pragma once

#include "kernels/row_ops.h"
#include "kernels/wave.h"

namespace lightgbm_spark {

// In a row split, copies the listed cells of some histograms to `packed`, or back.
struct PackHistograms {
  Sums* histograms;
  int cells;
  const int* packed_cells;
  int64_t* packed;  // Ordered by cell, so that the cells for one worker are contiguous.
  // The words for a cell. With one word, each sum has half of it, and they add up side by side.
  int words;
  bool unpacks;
  const HistogramWave::Job* jobs;
  int count;

  PORTABLE void operator()(int64_t index) const {
    const auto [at, job] = Divide(index, count);
    Sums& cell = histograms[int64_t{jobs[job].slot} * cells + packed_cells[at]];
    int64_t* own = packed + index * words;
    constexpr int64_t kUpperHalf = int64_t{1} << 32;
    if (unpacks) {
      cell.h = words == 1 ? static_cast<int32_t>(own[0]) : own[1];
      cell.g = words == 1 ? (own[0] - cell.h) / kUpperHalf : own[0];
    } else if (words == 1) {
      own[0] = cell.g * kUpperHalf + cell.h;
    } else {
      own[0] = cell.g;
      own[1] = cell.h;
    }
  }
};

// In a column split, sets the bit of each row that a split on one of this worker's columns sends
// right. A thread handles eight rows.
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
