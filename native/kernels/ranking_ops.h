// Operations that compute the gradients of the ranking objectives.
//
// Lambdarank runs RankRows and then the three steps that take a Ranking. Each row adds up its own
// pairs in the order of their ranks, so that no two threads add to one number. The pairs are
// computed in double precision, because in single precision a long query gives other trees than the
// CPU learner's.
#pragma once

#include "core/block.h"
#include "kernels/gradient_ops.h"

namespace lightgbm_spark {

struct Ranking {
  Targets t;
  QueryView queries;
  const double* inverse_best_dcg;  // By query.
  const double* label_gains;
  double slope;
  int truncation;
  bool normalises;

  double* lambda_sums;  // The sum of each row's lambdas, by the query's start plus the rank.
  double* factors;      // By query.
};

// Sums the gradients of all pairs that a row is in, with a thread for each rank of each query.
struct SumPairs {
  Ranking r;

  PORTABLE void operator()(int64_t place) const {
    const int query = r.queries.query_of_row[place], start = r.queries.starts[query];
    const int count = r.queries.Size(query), rank = static_cast<int>(place) - start;
    const int* rows = r.queries.row_of_rank + start;
    const int row = rows[rank], label = static_cast<int>(r.t.labels[row]);
    const bool damps = r.normalises && r.t.scores[rows[0]] != r.t.scores[rows[count - 1]];

    Gradient sum{};
    double lambda_sum = 0;
    // A pair counts if one of the two is above the truncation.
    for (int other = 0; other < (rank < r.truncation ? count : r.truncation); ++other) {
      const int other_label = static_cast<int>(r.t.labels[rows[other]]);
      if (other_label == label) continue;
      const double side = label > other_label ? 1 : -1;
      const double delta_score = side * (r.t.scores[row] - r.t.scores[rows[other]]);
      double delta_ndcg = side * (r.label_gains[label] - r.label_gains[other_label]) *
                          fabs(r.queries.discounts[rank] - r.queries.discounts[other]) *
                          r.inverse_best_dcg[query];
      if (damps) delta_ndcg /= 0.01f + fabs(delta_score);
      const double p = Sigmoid(delta_score), lambda = p * (r.slope * delta_ndcg);
      sum.g -= static_cast<float>(side * lambda);
      sum.h += static_cast<float>(p * (1 - p) * (r.slope * r.slope * delta_ndcg));
      lambda_sum += lambda;
    }
    r.t.gradients[row] = sum;
    r.lambda_sums[place] = lambda_sum;
  }

  // The CPU learner reads this sigmoid from a table of 2^20 steps. Rounding to the same steps gives
  // the same trees.
  PORTABLE double Sigmoid(double delta_score) const {
    const double least = -25 / r.slope, steps = 1 << 20, per_unit = steps / (-2 * least);
    const double step = Max(0.0, Min(steps - 1, floor((delta_score - least) * per_unit)));
    return 1 / (1 + Exp((step / per_unit + least) * r.slope));
  }
};

// Computes the factor by which `lambdarank_norm` scales each query's gradients.
struct WeighQueries {
  Ranking r;

  PORTABLE void operator()(int64_t query) const {
    const int end = r.queries.starts[query + 1];
    double lambda_sum = 0;
    UNROLLED
    for (int at = r.queries.starts[query]; at < end; ++at) lambda_sum += r.lambda_sums[at];
    r.factors[query] = r.normalises && lambda_sum > 0 ? log2(1 + lambda_sum) / lambda_sum : 1;
  }
};

// Multiplies each row's gradient by its query's factor and by its own weight.
struct WeighRankedRows {
  Ranking r;

  PORTABLE void operator()(int64_t row) const {
    const double factor = r.factors[r.queries.query_of_row[row]];
    const Gradient sum = r.t.Rounded(r.t.gradients[row].g * factor, r.t.gradients[row].h * factor);
    r.t.gradients[row] = {sum.g * r.t.Weight(row), sum.h * r.t.Weight(row)};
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
