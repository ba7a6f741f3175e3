// Operations that compute the gradients of lambdarank. It runs RankRows and then the three steps
// below. Each row adds up its own pairs in the order of their ranks, so that no two threads add to
// one number. A row has dozens of pairs, so they are computed in single precision.
#pragma once

#include "kernels/gradient_ops.h"

namespace lightgbm_spark {

struct Ranking {
  Targets t;
  QueryView queries;
  const double* inverse_best_dcg;  // By query.
  const float *label_gains, *discounts;
  double slope;
  int truncation;
  bool normalises;

  float* lambda_sums;  // The sum of each row's lambdas, by the query's start plus the rank.
  double* factors;     // By query.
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
    const double score = r.t.scores[row], steps_per_score = kSteps / (2 * kLimit / r.slope);
    const float gain = r.label_gains[label], discount = r.discounts[rank];

    Gradient sum{};
    float lambda_sum = 0;
    // A pair counts if one of the two is above the truncation.
    const int others = rank < r.truncation ? count : r.truncation;
    for (int other = 0; other < others; ++other) {
      const int other_label = static_cast<int>(r.t.labels[rows[other]]);
      if (other_label == label) continue;
      const float side = label > other_label ? 1 : -1;
      const double ahead = score - r.t.scores[rows[other]];
      const float delta_dcg =
          side * (gain - r.label_gains[other_label]) * fabsf(discount - r.discounts[other]);
      const float odds = Odds((label > other_label ? ahead : -ahead) * steps_per_score);
      const float p = 1 / (1 + odds);
      const float lambda =
          p * (damps ? delta_dcg / (0.01f + fabsf(static_cast<float>(ahead))) : delta_dcg);
      sum.g -= side * lambda;
      sum.h += lambda * (p * odds);
      lambda_sum += lambda;
    }
    const double factor = r.slope * r.inverse_best_dcg[query];
    r.t.gradients[row] = r.t.Rounded(sum.g * factor, sum.h * factor * r.slope);
    r.lambda_sums[place] = static_cast<float>(lambda_sum * factor);
  }

  // The CPU learner reads its sigmoid from a table, whose steps cover the exponents from -kLimit to
  // kLimit. Rounding to the same steps gives the same trees.
  static constexpr int kSteps = 1 << 20, kLimit = 25;

  PORTABLE static float Odds(double steps) {
    const int step = static_cast<int>(fmax(0.0, fmin(steps + kSteps / 2, kSteps - 1.0)));
    return ExpFloat(static_cast<float>((step - kSteps / 2) * kLimit) * (2.0f / kSteps));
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

}  // namespace lightgbm_spark
