// The two kernels that move through a node's rows, for all nodes of a wave at once.
#pragma once

#include "core/layout.h"

namespace lightgbm_spark {

constexpr int kMaxWaveWidth = 256;
// The rows that one block of the partition takes.
constexpr int kTileRows = 2048;

// A node's rows: a range in one of the two orders, which take turns as a tree deepens.
struct RowRange {
  int order, begin, count;
};

// Copies each range to the same place in the other order, with its left rows first. Integer sums
// ignore the order within a side, so a kernel may choose any.
struct PartitionWave {
  struct Job {
    RowRange rows;
    Rule rule;
    int first_tile;  // Among the tiles of all jobs.
  };

  BinView bins;
  const uint32_t* bitsets;
  int* orders[2];
  int* moved;  // Two zeros for each job, which become its rows on the left and on the right.
  const Job* jobs;
  int count, tiles;
};

// Adds the rows of children to their histograms, which are zero before. The host has not yet heard
// where the partition cut, so a child is named by its parent's range.
struct HistogramWave {
  struct Job {
    RowRange parent;  // In the order that the partition wrote.
    int partition_job;
    bool is_left;
    int slot;
  };

  BinView bins;
  const Group* groups;
  const Gradient* gradients;
  Scale scale;
  const int* orders[2];
  const int* moved;
  Sums* histograms;
  int cells;
  const Job* jobs;
  int count;
  int64_t expected_rows;  // Of all jobs together.

  PORTABLE RowRange Rows(const Job& job) const {
    const int left = moved[2 * job.partition_job];
    const RowRange& all = job.parent;
    if (job.is_left) return {all.order, all.begin, left};
    return {all.order, all.begin + left, all.count - left};
  }
  PORTABLE Sums* Histogram(const Job& job) const { return histograms + int64_t{job.slot} * cells; }
};

// For each cell of each job.
struct ClearHistograms {
  HistogramWave wave;

  PORTABLE void operator()(int64_t index) const {
    const auto [job, cell] = Divide(index, wave.cells);
    wave.Histogram(wave.jobs[job])[cell] = {};
  }
};

}  // namespace lightgbm_spark
