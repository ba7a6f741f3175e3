// Operations that compute the gradients of LightGBM's objectives, with a thread for each row unless
// noted. They round to floats at the same points as LightGBM's code.
#pragma once

#include "kernels/label_view.h"

namespace lightgbm_spark {

// The inputs and output of an objective. Scores and gradients are stored class after class.
struct Targets : LabelView {
  const double* scores;
  Gradient* gradients;

  PORTABLE static Gradient Rounded(double g, double h) {
    return {static_cast<float>(g), static_cast<float>(h)};
  }
};

// The objectives that have one score a row and at most one parameter.
enum class Loss {
  kSquared,
  kAbsolute,
  kRelative,
  kQuantile,
  kHuber,
  kFair,
  kPoisson,
  kGamma,
  kTweedie,
  kCrossEntropy,
  kCrossEntropyLambda
};

struct RegressionGradients {
  Targets t;
  Loss loss;
  double parameter;

  PORTABLE void operator()(int64_t row) const { t.gradients[row] = At(row); }

  PORTABLE Gradient At(int64_t row) const {
    const float label = t.Label(row), weight = t.Weight(row);
    const double score = t.scores[row], error = score - label;
    const float sign = static_cast<float>((error > 0) - (error < 0));
    const auto weighted = [&](double g, double h) { return t.Rounded(g * weight, h * weight); };
    switch (loss) {
      case Loss::kSquared:
        return {static_cast<float>(error) * weight, weight};
      case Loss::kAbsolute:
        return {sign * weight, weight};
      case Loss::kRelative:
        return {sign * t.RelativeWeight(row), weight};
      case Loss::kQuantile:
        return {((static_cast<float>(error) >= 0) - static_cast<float>(parameter)) * weight,
                weight};
      case Loss::kHuber:
        return weighted(fabs(error) <= parameter ? error : sign * parameter, 1);
      case Loss::kFair: {
        const double spread = fabs(error) + parameter;
        return weighted(parameter * error / spread, parameter * parameter / (spread * spread));
      }
      case Loss::kPoisson: {
        // The parameter is e^poisson_max_delta_step, a factor that makes the steps more careful.
        const double mean = Exp(score);
        return weighted(mean - label, mean * parameter);
      }
      case Loss::kGamma: {
        const double ratio = label * Exp(-score);
        return weighted(1 - ratio, ratio);
      }
      case Loss::kTweedie: {
        const double lower = 1 - parameter, upper = 2 - parameter;
        const double of_label = label * Exp(lower * score), of_mean = Exp(upper * score);
        return weighted(of_mean - of_label, upper * of_mean - lower * of_label);
      }
      case Loss::kCrossEntropyLambda:
        if (t.weights) return WithExposure(score, label, weight);
        [[fallthrough]];  // Without weights it is the plain cross entropy.
      default: {
        // The odds of the less likely side never overflow.
        const double odds = Exp(-fabs(score)), unlikely = odds / (1 + odds);
        return weighted(score < 0 ? unlikely - label : (1.0f - label) - unlikely,
                        unlikely / (1 + odds));
      }
    }
  }

  // Here the weight is an exposure: the event's probability is 1 - e^(-exposure * softplus(score)).
  PORTABLE static Gradient WithExposure(double score, double label, double exposure) {
    const double odds = Exp(score), slope = exposure / (1 + 1 / odds);
    const double none = Exp(-exposure * log1p(odds)), some = 1 - none;
    const double curvature = (none * (1 + exposure * odds) - 1) / (some * some);
    return Targets::Rounded((1 - label / some) * slope,
                            slope / (1 + odds) * (1 + label * curvature));
  }
};

struct LogisticGradients {
  Targets t;
  int positive_class;  // -1 makes every label above 0 positive.
  double slope, positive_weight, negative_weight;

  PORTABLE static bool IsPositive(float label, int positive_class) {
    return positive_class < 0 ? label > 0 : static_cast<int>(label) == positive_class;
  }

  PORTABLE void operator()(int64_t row) const {
    const bool is_positive = IsPositive(t.labels[row], positive_class);
    const double signed_slope = is_positive ? slope : -slope;
    const double g = -signed_slope / (1 + Exp(signed_slope * t.scores[row]));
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
    for (int k = 0; k < classes; ++k) sum += Exp(scores[k * t.rows] - top);
    // One of the classes' scores is redundant, which this factor of the Hessian makes up for.
    const double redundancy = classes / (classes - 1.0);
    const int label = static_cast<int>(t.labels[row]);
    for (int k = 0; k < classes; ++k) {
      const double p = Exp(scores[k * t.rows] - top) / sum;
      t.gradients[k * t.rows + row] =
          t.Rounded((p - (k == label)) * t.Weight(row), redundancy * p * (1 - p) * t.Weight(row));
    }
  }
};

// The state of lambdarank, which runs RankRows and then the three steps below. Each row adds up its
// own pairs in the order of their ranks, so that no two threads add to one number.
struct Ranking {
  Targets t;
  QueryView queries;
  const double* inverse_best_dcg;  // By query.
  const double* label_gains;
  double slope;
  int truncation;
  bool normalises;

  double*
      lambda_sums;  // The sum of each row's lambdas, indexed by the query's start plus the rank.
  double* factors;  // By query.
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
    double lambda_sum = 0;
    for (int at = r.queries.starts[query]; at < r.queries.starts[query + 1]; ++at)
      lambda_sum += r.lambda_sums[at];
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
