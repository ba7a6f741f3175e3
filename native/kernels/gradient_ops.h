// The gradients of the common objectives. They round to floats where LightGBM's do.
#pragma once

#include "core/portable.h"

namespace lightgbm_spark {

// Scores and gradients lie class after class.
struct Targets {
  const float* labels;
  const float* weights;  // Or null.
  const double* scores;
  Gradient* gradients;
  int64_t rows;

  PORTABLE float Weight(int64_t row) const { return weights ? weights[row] : 1.0f; }
  PORTABLE static Gradient Rounded(double g, double h) {
    return {static_cast<float>(g), static_cast<float>(h)};
  }
};

struct SquaredErrorGradients {
  Targets t;

  PORTABLE void operator()(int64_t row) const {
    const float residual = static_cast<float>(t.scores[row] - t.labels[row]);
    t.gradients[row] = {residual * t.Weight(row), t.Weight(row)};
  }
};

struct LogisticGradients {
  Targets t;
  double slope, positive_weight, negative_weight;

  PORTABLE void operator()(int64_t row) const {
    const bool is_positive = t.labels[row] > 0;
    const double signed_slope = is_positive ? slope : -slope;
    const double g = -signed_slope / (1 + exp(signed_slope * t.scores[row]));
    const double h = fabs(g) * (slope - fabs(g));
    const double class_weight = is_positive ? positive_weight : negative_weight;
    t.gradients[row] =
        t.Rounded(g * class_weight * t.Weight(row), h * class_weight * t.Weight(row));
  }
};

struct SoftmaxGradients {
  Targets t;
  int classes;

  PORTABLE void operator()(int64_t row) const {
    const double* scores = t.scores + row;
    double top = scores[0], sum = 0;
    for (int k = 1; k < classes; ++k) top = Max(top, scores[k * t.rows]);
    for (int k = 0; k < classes; ++k) sum += exp(scores[k * t.rows] - top);
    // One of the classes' scores is redundant, which this factor of the Hessian makes up for.
    const double redundancy = classes / (classes - 1.0);
    const int label = static_cast<int>(t.labels[row]);
    for (int k = 0; k < classes; ++k) {
      const double p = exp(scores[k * t.rows] - top) / sum;
      t.gradients[k * t.rows + row] =
          t.Rounded((p - (k == label)) * t.Weight(row), redundancy * p * (1 - p) * t.Weight(row));
    }
  }
};

// Lambdarank, in the steps that follow. Each row adds up its own pairs in the order of their ranks,
// so that no two threads add to one number.
struct Ranking {
  Targets t;
  const int* query_of_row;
  const int* query_starts;
  const double* inverse_best_dcg;  // By query.
  const double* label_gains;
  const double* discounts;  // By rank.
  double slope;
  int truncation;
  bool normalises;

  int* row_of_rank;  // By the query's start plus the rank.
  double* pulls;     // Likewise: how hard the row's pairs pull at it.
  double* factors;   // By query.
};

// For each row.
struct RankRows {
  Ranking r;

  PORTABLE void operator()(int64_t row) const {
    const int query = r.query_of_row[row], start = r.query_starts[query];
    // A NaN counts as lowest, so that the ranks are always a permutation.
    const double own = fmax(r.t.scores[row], -HUGE_VAL);
    int rank = 0;
    for (int other = start; other < r.query_starts[query + 1]; ++other) {
      const double score = fmax(r.t.scores[other], -HUGE_VAL);
      rank += score > own || (score == own && other < row);
    }
    r.row_of_rank[start + rank] = static_cast<int>(row);
  }
};

// For each rank of each query.
struct SumPairs {
  Ranking r;

  PORTABLE void operator()(int64_t place) const {
    const int query = r.query_of_row[place], start = r.query_starts[query];
    const int count = r.query_starts[query + 1] - start, rank = static_cast<int>(place) - start;
    const int* rows = r.row_of_rank + start;
    const int row = rows[rank], label = static_cast<int>(r.t.labels[row]);
    const bool damps = r.normalises && r.t.scores[rows[0]] != r.t.scores[rows[count - 1]];

    Gradient sum{};
    double pull = 0;
    // A pair counts if one of the two is above the truncation.
    for (int other = 0; other < (rank < r.truncation ? count : r.truncation); ++other) {
      const int other_label = static_cast<int>(r.t.labels[rows[other]]);
      if (other_label == label) continue;
      const double side = label > other_label ? 1 : -1;
      const double lead = side * (r.t.scores[row] - r.t.scores[rows[other]]);
      double swing = side * (r.label_gains[label] - r.label_gains[other_label]) *
                     fabs(r.discounts[rank] - r.discounts[other]) * r.inverse_best_dcg[query];
      if (damps) swing /= 0.01f + fabs(lead);
      const double p = Misorder(lead), lambda = p * (r.slope * swing);
      sum.g -= static_cast<float>(side * lambda);
      sum.h += static_cast<float>(p * (1 - p) * (r.slope * r.slope * swing));
      pull += lambda;
    }
    r.t.gradients[row] = sum;
    r.pulls[place] = pull;
  }

  // The CPU reads this from a table of 2^20 steps. The same steps give the same trees.
  PORTABLE double Misorder(double lead) const {
    const double least = -25 / r.slope, steps = 1 << 20, per_unit = steps / (-2 * least);
    const double step = Max(0.0, Min(steps - 1, floor((lead - least) * per_unit)));
    return 1 / (1 + exp((step / per_unit + least) * r.slope));
  }
};

// For each query.
struct WeighQueries {
  Ranking r;

  PORTABLE void operator()(int64_t query) const {
    double pull = 0;
    for (int at = r.query_starts[query]; at < r.query_starts[query + 1]; ++at) pull += r.pulls[at];
    r.factors[query] = r.normalises && pull > 0 ? log2(1 + pull) / pull : 1;
  }
};

// For each row.
struct WeighRankedRows {
  Ranking r;

  PORTABLE void operator()(int64_t row) const {
    const double factor = r.factors[r.query_of_row[row]];
    const Gradient sum = r.t.Rounded(r.t.gradients[row].g * factor, r.t.gradients[row].h * factor);
    r.t.gradients[row] = {sum.g * r.t.Weight(row), sum.h * r.t.Weight(row)};
  }
};

}  // namespace lightgbm_spark
