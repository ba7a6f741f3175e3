// Operations that compute the gradients of the ranking objectives.
//
// Lambdarank runs RankRows and then SumPairs. The pairs are computed in double precision, because
// in single precision a long query gives other trees than the CPU learner's.
#pragma once

#include "core/block.h"
#include "kernels/gradient_ops.h"

namespace lightgbm_spark {

// The gradients of lambdarank, with a block for each query. Two rows are a pair if the better
// ranked one is above the truncation. The block computes each pair once, a tile of them at a time.
// Each row then adds up its own pairs in the order of their ranks, which is the order of the CPU
// learner.
struct SumPairs {
  static constexpr int kTile = 32, kWidth = 2 * kTile;
  static constexpr double kSteps = 1 << 20;

  struct Ranked {
    double score, gain, discount;
    Gradient sum;
    int label;
  };
  struct Scratch {
    Ranked upper[kTile], lower[kWidth];
    Gradient pairs[kTile]
                  [kWidth + 1];  // For the upper row. The spare column avoids bank conflicts.
    double lambda_sums[kBlockThreads];
  };

  Targets t;
  QueryView queries;
  const double* inverse_best_dcg;  // By query.
  const double* label_gains;
  double slope;
  int truncation;
  bool normalises;
  double least = -25 / slope, per_unit = kSteps / (-2 * least),
         unit = 1 / per_unit;  // For Sigmoid.

  PORTABLE void operator()(int64_t query, Scratch& scratch) const {
    const int start = queries.starts[query], count = queries.Size(query);
    const int* rows = queries.row_of_rank + start;
    if (count == 0) return;
    const bool damps = normalises && t.scores[rows[0]] != t.scores[rows[count - 1]];
    const auto ranked = [&](int rank) {
      const int row = rows[rank], label = static_cast<int>(t.labels[row]);
      return Ranked{t.scores[row], label_gains[label], queries.discounts[rank], t.gradients[row],
                    label};
    };
    PerThread<double> lambda_sum;
    InStep(kBlockThreads, [&](int thread) { lambda_sum[thread] = 0; });
    ForEachInStep(count, [&](int n) { t.gradients[start + n] = {}; });

    for (int top = 0; top < Min(truncation, count); top += kTile) {
      const int height = Min(Min(truncation, count) - top, int{kTile});
      for (int first = top; first < count; first += kWidth) {
        const int width = Min(count - first, int{kWidth});
        InStep(width + height, [&](int n) {
          if (n < width) scratch.lower[n] = ranked(first + n);
          if (n >= width) scratch.upper[n - width] = ranked(top + n - width);
        });
        InStep(kBlockThreads, [&](int thread) {
          const int upper = thread % kTile;
          if (upper >= height) return;
          for (int lower = thread / kTile; lower < width; lower += kBlockThreads / kTile) {
            scratch.pairs[upper][lower] =
                top + upper < first + lower
                    ? Pair(scratch.upper[upper], scratch.lower[lower], inverse_best_dcg[query],
                           damps, &lambda_sum[thread])
                    : Gradient{};
          }
        });
        InStep(width, [&](int lower) {
          Gradient sum = scratch.lower[lower].sum;
          for (int n = 0; n < height; ++n)
            sum = {sum.g - scratch.pairs[n][lower].g, sum.h + scratch.pairs[n][lower].h};
          t.gradients[rows[first + lower]] = scratch.lower[lower].sum = sum;
        });
        InStep(height, [&](int upper) {
          // In the first tile, the upper rows are also the first of the lower ones.
          Gradient sum = (first == top ? scratch.lower : scratch.upper)[upper].sum;
          for (int n = 0; n < width; ++n)
            sum = {sum.g + scratch.pairs[upper][n].g, sum.h + scratch.pairs[upper][n].h};
          t.gradients[rows[top + upper]] = sum;
        });
      }
    }

    const double all = 2 * Summed(kBlockThreads, scratch.lambda_sums,
                                  [&](int thread) { return lambda_sum[thread]; });
    ForEachInStep(count, [&](int n) {
      const int row = start + n;
      const double factor = normalises && all > 0 ? log2(1 + all) / all : 1;
      const Gradient sum = t.Rounded(t.gradients[row].g * factor, t.gradients[row].h * factor);
      t.gradients[row] = {sum.g * t.Weight(row), sum.h * t.Weight(row)};
    });
  }

  // Returns what a pair adds to the gradient of `own`.
  PORTABLE Gradient Pair(const Ranked& own, const Ranked& other, double inverse_best, bool damps,
                         double* lambda_sum) const {
    if (own.label == other.label) return {};
    const double side = own.label > other.label ? 1 : -1;
    const double delta_score = side * (own.score - other.score);
    double delta_ndcg =
        side * (own.gain - other.gain) * fabs(own.discount - other.discount) * inverse_best;
    if (damps) delta_ndcg /= 0.01f + fabs(delta_score);
    const double p = Sigmoid(delta_score), lambda = p * (slope * delta_ndcg);
    *lambda_sum += lambda;
    return {static_cast<float>(-side * lambda),
            static_cast<float>(p * (1 - p) * (slope * slope * delta_ndcg))};
  }

  // The CPU learner reads this sigmoid from a table of 2^20 steps. Rounding to the same steps gives
  // the same trees.
  PORTABLE double Sigmoid(double delta_score) const {
    const double step = Max(0.0, Min(kSteps - 1, floor((delta_score - least) * per_unit)));
    return 1 / (1 + Exp((step * unit + least) * slope));
  }
};

// The gradients of rank_xendcg, with a block for each query: the cross entropy between the softmax
// of the scores and randomly perturbed gains, with two terms that correct for the full Hessian.
struct XendcgGradients {
  struct Scratch {
    double values[kBlockThreads];
  };

  Targets t;
  const int* starts;
  uint32_t first_seed;  // The seed of this worker's first query.
  uint32_t round;

  PORTABLE void operator()(int64_t query, Scratch& scratch) const {
    const int start = starts[query], count = starts[query + 1] - start;
    if (count <= 1) return ForEachInStep(count, [&](int) { t.gradients[start] = {}; });
    const double* scores = t.scores + start;
    const auto sum = [&](auto term) { return Summed(count, scratch.values, term); };
    const double top = Combined(
        count, scratch.values, -HUGE_VAL, [&](int n) { return scores[n]; },
        [](double a, double b) { return Max(a, b); });
    const double per_odds = 1 / sum([&](int n) { return Exp(scores[n] - top); });
    const uint32_t seed = Advanced(first_seed + static_cast<uint32_t>(query), round * count);
    const auto gain = [&](int n) {
      const double draw = (Advanced(seed, n + 1) >> 16 & 0x7fff) / 32768.0;
      return ldexp(1.0, static_cast<int>(t.labels[start + n])) - draw;
    };
    const double per_gain = 1 / Max<double>(1e-15f, sum(gain));

    struct Row {
      double share, error, over_rest;
    };
    const auto row = [&](int n) {
      const double share = Exp(scores[n] - top) * per_odds;
      return Row{share, share - gain(n) * per_gain, 1 / (1 - share)};
    };
    const double first_sum = sum([&](int n) {
      const Row own = row(n);
      return own.error * own.over_rest;
    });
    const auto second = [&](Row own) {
      return own.share * (first_sum - own.error * own.over_rest);
    };
    const double second_sum = sum([&](int n) {
      const Row own = row(n);
      return second(own) * own.over_rest;
    });
    ForEachInStep(count, [&](int n) {
      const Row own = row(n);
      const double third = own.share * (second_sum - second(own) * own.over_rest);
      const Gradient made = t.Rounded(own.error + second(own) + third, own.share * (1 - own.share));
      t.gradients[start + n] = {made.g * t.Weight(start + n), made.h * t.Weight(start + n)};
    });
  }

  // LightGBM gives each query a linear congruential generator, and draws once for each row in each
  // round. This returns its state after some draws, in logarithmic time.
  PORTABLE static uint32_t Advanced(uint32_t state, uint32_t draws) {
    for (uint32_t factor = 214013, offset = 2531011; draws > 0; draws /= 2) {
      if (draws % 2) state = state * factor + offset;
      offset *= factor + 1;
      factor *= factor;
    }
    return state;
  }
};

}  // namespace lightgbm_spark
