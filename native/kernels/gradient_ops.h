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

}  // namespace lightgbm_spark
