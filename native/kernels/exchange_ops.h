// What a worker's device does so that little has to cross to the other workers.
#pragma once

#include "kernels/row_ops.h"
#include "kernels/wave.h"

namespace lightgbm_spark {

// Row split. For each of some cells of some histograms: copies it to `packed`, or back.
struct PackHistograms {
  Sums* histograms;
  int cells;
  const int* packed_cells;
  Sums* packed;  // Cell after cell, so that the cells of one worker are together.
  bool unpacks;
  const HistogramWave::Job* jobs;
  int count;

  PORTABLE void operator()(int64_t index) const {
    const auto [at, job] = Divide(index, count);
    Sums& cell = histograms[int64_t{jobs[job].slot} * cells + packed_cells[at]];
    if (unpacks) {
      cell = packed[index];
    } else {
      packed[index] = cell;
    }
  }
};

// Column split. For each eight rows: a bit for each that one of this worker's columns sends right.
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

// For each row: takes it one node down, by the bits of all workers.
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
