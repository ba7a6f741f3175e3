// Operations that find a quantile of the residuals in each leaf by radix selection, without
// sorting. Each residual becomes a 64-bit key. A pass counts the next digit of the keys that match
// the digits found so far, and so determines that digit of the quantile.
#pragma once

#include "core/block.h"
#include "kernels/label_view.h"

namespace lightgbm_spark {

struct QuantileRule {
  double alpha;
  // The fixed-point value of a weight of 1, or 0 without weights. In fixed point, sums are exact.
  double weight_unit;
  bool is_relative;  // Whether the weights are those of `mape`.

  // How far below the highest of `rows` values the quantile lies, in ranks.
  PORTABLE double Descent(int64_t rows) const { return (rows - 1) * (1 - alpha); }
};

struct Tally {
  int64_t rows, weight;
};

PORTABLE Tally operator+(Tally a, Tally b) { return {a.rows + b.rows, a.weight + b.weight}; }

// The state of one leaf's search for the highest key that has at most `limit` rows below it, or at
// most that much weight if there are weights.
struct Selection {
  // These fields cover the rows of all workers.
  uint64_t key;  // The digits that are settled, and zeros after them.
  Tally all, below;
  int64_t limit;
  // These fields cover this worker's rows, and are 0 where there is no such row.
  uint64_t key_below, highest_key;
  uint64_t first_row;  // The first row that has the key, with its bits inverted for AtomicMax.
  int64_t first_weight;
};

struct Residuals {
  LabelView labels;
  const double* scores;  // Null if every row has the score `constant`.
  double constant;
  QuantileRule rule;

  PORTABLE uint64_t Key(int64_t row) const {
    return OrderedBits(labels.Label(row) - (scores ? scores[row] : constant));
  }
  PORTABLE int64_t Weight(int64_t row) const {
    return llround((rule.is_relative ? labels.RelativeWeight(row) : labels.Weight(row)) *
                   rule.weight_unit);
  }
};

// Describes one pass: the highest `known` bits are settled, and it determines the next `bits`.
struct DigitPass {
  static constexpr int kMaxBits = 8;

  Selection* selections;
  int leaves, known, bits;
  // Neighbouring rows use different copies of the counters. Most rows share their first digits, and
  // would otherwise contend for one counter.
  int copies;
  Tally* counts;  // By copy, leaf and digit. They are zero between passes.
  Tally* totals;  // By leaf and digit.

  PORTABLE int64_t Cells() const { return int64_t{leaves} << bits; }
};

// Counts each row's next digit. A row whose key no longer matches gets the leaf -1, and later
// passes skip it.
struct CountDigits {
  Residuals residuals;
  DigitPass pass;
  int* leaf_of_row;

  PORTABLE void operator()(int64_t row) const {
    const int leaf = leaf_of_row[row];
    if (leaf < 0) return;
    Selection& selection = pass.selections[leaf];
    const uint64_t key = residuals.Key(row);
    if (pass.known == 0) {
      AtomicMax(&selection.highest_key, key);
    } else if ((key ^ selection.key) >> (64 - pass.known) != 0) {
      if (key < selection.key) AtomicMax(&selection.key_below, key);
      leaf_of_row[row] = -1;
      return;
    }
    if (pass.known == 64) return AtomicMax(&selection.first_row, ~static_cast<uint64_t>(row));

    const int64_t cell = int64_t{leaf} << pass.bits | key << pass.known >> (64 - pass.bits);
    Tally& count = pass.counts[static_cast<int>(row) % pass.copies * pass.Cells() + cell];
    AtomicAdd(&count.rows, 1);
    if (residuals.rule.weight_unit > 0) AtomicAdd(&count.weight, residuals.Weight(row));
  }
};

// Adds up and clears the copies of the counter of each digit of each leaf.
struct AddUpCopies {
  DigitPass pass;

  PORTABLE void operator()(int64_t cell) const {
    Tally total{};
    UNROLLED
    for (int copy = 0; copy < pass.copies; ++copy)
      total = total + pass.counts[copy * pass.Cells() + cell];
    for (int copy = 0; copy < pass.copies; ++copy) pass.counts[copy * pass.Cells() + cell] = {};
    pass.totals[cell] = total;
  }
};

// Chooses the next digit of each leaf's key from the counts, with a block for each leaf.
struct SettleDigit {
  struct Scratch {
    Tally totals[1 << DigitPass::kMaxBits];
  };

  DigitPass pass;
  QuantileRule rule;

  PORTABLE void operator()(int64_t leaf, Scratch& scratch) const {
    ForEachInStep(1 << pass.bits, [&](int digit) {
      scratch.totals[digit] = pass.totals[(leaf << pass.bits) + digit];
    });
    InStep(1, [&](int) { Settle(leaf, scratch.totals); });
  }

  PORTABLE void Settle(int64_t leaf, const Tally* totals) const {
    Selection own = pass.selections[leaf];
    const int digits = 1 << pass.bits;
    const bool has_weights = rule.weight_unit > 0;
    if (pass.known == 0) {
      UNROLLED
      for (int digit = 0; digit < digits; ++digit) own.all = own.all + totals[digit];
      own.limit = has_weights ? static_cast<int64_t>(own.all.weight * rule.alpha)
                              : own.all.rows - 1 - static_cast<int64_t>(rule.Descent(own.all.rows));
    }
    Tally below = own.below;
    uint64_t settled = 0;
    UNROLLED
    for (int digit = 1; digit < digits; ++digit) {
      below = below + totals[digit - 1];
      if ((has_weights ? below.weight : below.rows) > own.limit) continue;
      settled = digit;
      own.below = below;
    }
    own.key |= settled << (64 - pass.known - pass.bits);
    pass.selections[leaf] = own;
  }
};

// After the last pass, looks up the weight of the first row that has each leaf's key.
struct WeighFirstRows {
  Residuals residuals;
  Selection* selections;

  PORTABLE void operator()(int64_t leaf) const {
    Selection& own = selections[leaf];
    if (own.first_row != 0) own.first_weight = residuals.Weight(~own.first_row);
  }
};

}  // namespace lightgbm_spark
