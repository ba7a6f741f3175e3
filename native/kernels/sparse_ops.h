// Operations on rows in the sparse layout (see SparseRows): storing them, and building histograms.
#pragma once

#include "kernels/bin_ops.h"
#include "kernels/wave.h"

namespace lightgbm_spark {

// Lists the cells of a block's rows, with a thread for each part of each row. It runs twice: first
// without `cells`, to count those of each part, and then with the running sums of these counts.
template <class Block>
struct ListCells {
  Block block;
  int64_t* ends;
  uint32_t* cells;
  int64_t first_cell;
  RowSpan* spans;  // Of the block's rows.

  PORTABLE void operator()(int64_t index) const {
    const int parts = block.Parts();
    const auto [row, part] = Divide(index, parts);
    const int64_t first = cells ? first_cell + (index > 0 ? ends[index - 1] : 0) : 0;
    int64_t at = first;
    block.ForEachBin(row, part, [&](const Feature& feature, int bin) {
      if (bin == feature.zero_bin) return;
      if (cells) cells[at] = feature.Cell(bin);
      ++at;
    });
    if (!cells) {
      ends[index] = at;
    } else if (part == 0) {
      spans[row] = RowSpan::Of(first, first_cell + ends[index + parts - 1]);
    }
  }
};

// Adds the listed cells of each job's rows to its histogram, and the rows themselves to the last
// cell. A few neighbouring threads, a *team*, share one row.
struct AddSparseRows {
  static constexpr int kTeamThreads = 16, kMaxTeams = 1 << 14;

  HistogramWave wave;

  PORTABLE int Teams() const { return Min<int64_t>(wave.expected_rows / 2 + 64, kMaxTeams); }

  PORTABLE void operator()(int64_t index) const {
    const int teams = Teams(), lane = index % kTeamThreads;
    // Each job starts at the team after the last job's end, so that small jobs run side by side.
    int turn = static_cast<int>(index / kTeamThreads);
    for (int n = 0; n < wave.count; ++n) {
      const HistogramWave::Job job = wave.jobs[n];
      if (job.slot < 0) continue;
      const RowRange rows = wave.Rows(job);
      Sums* histogram = wave.Histogram(job);
      Sums total{};
      int64_t at = turn;
      for (; at < rows.count; at += teams) {
        const int row = RowIn(wave.orders[rows.order], rows.begin + at);
        const Sums value = wave.gradients.Of(row);
        const RowSpan span = wave.bins.sparse.spans[row];
        for (int cell = lane; cell < span.Count(); cell += kTeamThreads)
          Add(histogram + wave.bins.sparse.cells[span.First() + cell], value);
        total = total + value;
      }
      if (lane == 0) Add(histogram + wave.cells - 1, total);
      turn = static_cast<int>(at - rows.count);
    }
  }

  PORTABLE static void Add(Sums* cell, Sums value) {
    if (value.g != 0) AtomicAdd(&cell->g, value.g);
    if (value.h != 0) AtomicAdd(&cell->h, value.h);
  }
};

// Runs for each held feature of each job. The bin of zero gets what the other bins leave over.
struct FillZeroBins {
  HistogramWave wave;
  int held;

  PORTABLE void operator()(int64_t index) const {
    const auto [job, at] = Divide(index, held);
    if (wave.jobs[job].slot < 0) return;
    Sums* histogram = wave.Histogram(wave.jobs[job]);
    const SparseFeature feature = wave.bins.sparse.features[at];
    Sums rest = histogram[wave.cells - 1];
    for (int cell = feature.first_cell; cell < feature.end_cell; ++cell)
      rest = rest - histogram[cell];
    histogram[feature.first_cell + feature.zero_bin] = rest;
  }
};

}  // namespace lightgbm_spark
