// Operations that compute those of LightGBM's metrics that are weighted means over rows or queries.
#pragma once

#include "kernels/label_view.h"

namespace lightgbm_spark {

// Turns a raw score into a prediction.
struct Link {
  enum Kind { kIdentity, kSquare, kExp, kSigmoid, kSoftplus, kSoftmax } kind = kIdentity;
  double slope = 1;

  // For kSoftmax, this leaves the division by the sum over the classes to the caller.
  PORTABLE double operator()(double score) const {
    switch (kind) {
      case kIdentity:
        return score;
      case kSquare:
        return score * fabs(score);
      case kSigmoid:
        return 1 / (1 + Exp(-slope * score));
      case kSoftplus:
        return log1p(Exp(score));
      default:
        return Exp(score);
    }
  }
};

struct WeightedSum {
  double sum, weight;
};

enum class RowMetric {
  kL1,
  kL2,
  kQuantile,
  kHuber,
  kFair,
  kPoisson,
  kMape,
  kGamma,
  kGammaDeviance,
  kTweedie,
  kBinaryLogloss,
  kBinaryError,
  kCrossEntropy,
  kCrossEntropyLambda,
  kKullbackLeibler,
  kMultiLogloss,
  kMultiError
};

// Computes the loss of one row. It keeps probabilities and means as far from 0 as LightGBM does.
struct RowLoss {
  LabelView labels;
  const double* scores;
  int classes;
  Link link;
  RowMetric metric;
  double parameter;

  PORTABLE WeightedSum operator()(int64_t row) const {
    const double weight = labels.Weight(row);
    if (metric == RowMetric::kCrossEntropyLambda)
      return {CrossEntropy(labels.labels[row], 1 - Exp(-weight * link(scores[row]))), 1};
    const bool multiclass = metric == RowMetric::kMultiLogloss || metric == RowMetric::kMultiError;
    return {weight * (multiclass ? OfClasses(row) : OfOne(row)), weight};
  }

 private:
  PORTABLE static double Log(double x) { return x > 0 ? log(x) : -HUGE_VAL; }
  PORTABLE static double LogLoss(double p) { return -log(p > 1e-15f ? p : double{1e-15f}); }
  PORTABLE static double CrossEntropy(float label, double p) {
    return -(label * log(fmax(p, 1e-12)) + (1.0f - label) * log(fmax(1 - p, 1e-12)));
  }

  PORTABLE double OfOne(int64_t row) const {
    const float label = labels.labels[row];
    const double predicted = link(scores[row]), error = predicted - label, size = fabs(error);
    const double mean = Max<double>(predicted, 1e-10f);
    switch (metric) {
      case RowMetric::kL1:
        return size;
      case RowMetric::kL2:
        return error * error;
      case RowMetric::kQuantile:
        return (error > 0 ? 1 - parameter : parameter) * size;
      case RowMetric::kHuber:
        return size <= parameter ? error * error / 2 : parameter * (size - parameter / 2);
      case RowMetric::kFair:
        return parameter * (size - parameter * log1p(size / parameter));
      case RowMetric::kPoisson:
        return mean - label * log(mean);
      case RowMetric::kMape:
        return size / Max(1.0f, fabsf(label));
      case RowMetric::kGamma:
        return label > 0 ? label / predicted - Log(1 / predicted) : NAN;
      case RowMetric::kGammaDeviance: {
        const double ratio = label / (predicted + 1e-9);
        return 2 * (ratio - Log(ratio) - 1);
      }
      case RowMetric::kTweedie: {
        const double lower = 1 - parameter, upper = 2 - parameter, log_mean = log(mean);
        return Exp(upper * log_mean) / upper - label * Exp(lower * log_mean) / lower;
      }
      case RowMetric::kBinaryLogloss:
        return LogLoss(label > 0 ? predicted : 1 - predicted);
      case RowMetric::kBinaryError:
        return (predicted <= 0.5) == (label > 0);
      case RowMetric::kKullbackLeibler: {
        const double yes = label, no = 1 - yes;
        return CrossEntropy(label, predicted) + (yes > 0 ? yes * log(yes) : 0) +
               (no > 0 ? no * log(no) : 0);
      }
      case RowMetric::kCrossEntropy:
        return CrossEntropy(label, predicted);
      default:
        return NAN;
    }
  }

  PORTABLE double OfClasses(int64_t row) const {
    const auto score = [&](int k) { return scores[k * labels.rows + row]; };
    double top = 0, sum = 1;
    if (link.kind == Link::kSoftmax) {
      top = score(0), sum = 0;
      for (int k = 1; k < classes; ++k) top = Max(top, score(k));
      for (int k = 0; k < classes; ++k) sum += link(score(k) - top);
    }
    const int label = static_cast<int>(fmin(fmax(double{labels.labels[row]}, 0.0), classes - 1.0));
    const double own = link(score(label) - top) / sum;
    if (metric == RowMetric::kMultiLogloss) return LogLoss(own);
    int as_likely = 0;
    for (int k = 0; k < classes; ++k) as_likely += link(score(k) - top) / sum >= own;
    return as_likely > parameter;
  }
};

// Computes the NDCG or MAP of the first `positions` rows of one query. RankRows must run first. A
// query that has no relevant row counts as 1.
struct QueryScore {
  QueryView queries;
  const float* labels;
  const float* query_weights;  // Null if the queries have no weights.
  int positions;
  const double *label_gains, *inverse_best_dcg;  // Null for MAP.

  PORTABLE WeightedSum operator()(int64_t query) const {
    const double weight = query_weights ? query_weights[query] : 1;
    const int* rows = queries.row_of_rank + queries.starts[query];
    const int size = queries.Size(query), count = Min(positions, size);
    double sum = 0;
    if (label_gains) {
      // LightGBM leaves the weight out of this one term.
      if (inverse_best_dcg[query] == 0) return {1, weight};
      for (int rank = 0; rank < count; ++rank)
        sum += label_gains[static_cast<int>(labels[rows[rank]])] * queries.discounts[rank];
      return {sum * inverse_best_dcg[query] * weight, weight};
    }
    int relevant = 0;
    for (int rank = 0; rank < size; ++rank) {
      if (labels[rows[rank]] <= 0.5f) continue;
      ++relevant;
      if (rank < count) sum += relevant / (rank + 1.0);
    }
    return {(relevant > 0 ? sum / Min(relevant, count) : 1) * weight, weight};
  }
};

struct StoredSums {
  const WeightedSum* sums;

  PORTABLE WeightedSum operator()(int64_t index) const { return sums[index]; }
};

// Computes `parts` partial sums, of which sum p takes the terms p, p + parts, and so on. The order
// is fixed, so the floating-point result is reproducible.
template <class Terms>
struct SumTerms {
  Terms terms;
  int64_t count, parts;
  WeightedSum* sums;

  PORTABLE void operator()(int64_t part) const {
    WeightedSum total{};
    for (int64_t index = part; index < count; index += parts) {
      const WeightedSum term = terms(index);
      total = {total.sum + term.sum, total.weight + term.weight};
    }
    sums[part] = total;
  }
};

}  // namespace lightgbm_spark
