// The arguments of the row partition and histogram kernels. Each kernel handles a whole wave, which
// is a batch of nodes that are split together (see tree/wave_plan.h). A job is one node's work.
#pragma once

#include "core/layout.h"

namespace lightgbm_spark {

constexpr int kMaxWaveWidth = 256;
// A tile is the run of rows that one thread block of the partition handles.
constexpr int kTileRows = 2048;

// A node's rows are a range in one of two arrays of row indices, called orders. A partition reads
// one and writes the other, so they alternate with the depth.
struct RowRange {
  int order, begin, count;
};

// Returns an entry of an order. A null order stands for all rows as they are stored.
PORTABLE int RowIn(const int* order, int64_t at) {
  return order ? order[at] : static_cast<int>(at);
}

// Copies each range to the same place in the other order, with its left rows first. Integer sums
// ignore the order within a side, so a kernel may choose any.
struct PartitionWave {
  struct Job {
    RowRange rows;
    Rule rule;
  };

  BinView bins;
  const uint32_t* bitsets;
  int* orders[2];
  int* moved;  // Two counters for each job, initially 0, of the rows that go left and right.
  const Job* jobs;
  int count;
  int tiles;  // At least as many as the jobs have together.
};

// The gradients of one tree, as the histograms add them up.
struct FixedGradients {
  const Gradient* floats;
  const QuantizedGradient* quantized;  // If this is set, it is used in place of `floats`.
  Scale scale;
  int levels;              // No quantized Hessian is larger than this.
  bool has_unit_hessians;  // Whether the Hessian of every row is 1 in fixed point.

  PORTABLE Sums Of(int row) const {
    return quantized ? Sums{quantized[row].g, quantized[row].h} : scale.Fix(floats[row]);
  }
};

// Adds the rows of child nodes to their histograms, which it first clears. The host does not yet
// know how many rows the partition sent left, so a job names a child by its parent's range and a
// side.
struct HistogramWave {
  struct Job {
    RowRange parent;  // The range refers to the order that the partition wrote.
    int partition_job;
    bool is_left;
    int slot;  // -1 if there is no such child, and then the parent has no rows.
  };

  BinView bins;
  const Group* groups;
  FixedGradients gradients;
  const int* orders[2];
  const int* moved;
  Sums* histograms;
  int cells;
  const Job* jobs;
  int count;
  int64_t expected_rows;  // An estimate of the rows of all jobs together.

  PORTABLE RowRange Rows(const Job& job) const {
    const int left = moved[2 * job.partition_job];
    const RowRange& all = job.parent;
    if (job.is_left) return {all.order, all.begin, left};
    return {all.order, all.begin + left, all.count - left};
  }
  PORTABLE Sums* Histogram(const Job& job) const { return histograms + int64_t{job.slot} * cells; }
};

}  // namespace lightgbm_spark
