// Operations that compute the area under the ROC curve (AUC), or under the curve of precision and
// recall, from rows sorted by score.
#pragma once

#include "kernels/label_view.h"
#include "kernels/row_ops.h"

namespace lightgbm_spark {

struct SortedRows {
  const double* scores;
  const float* weights;  // Below 0 for the negative rows.
  // At each place, the weight of the negative rows up to and including it.
  const int64_t* negatives;
  int64_t count;
  // These factors convert the weights of each class to fixed point.
  double positive_scale, negative_scale;

  // Finds the last row with the same score in the direction of `step`. The steps double and then
  // halve, since most rows tie with none and some with millions.
  PORTABLE int64_t FarthestTie(int64_t place, int64_t step) const {
    const auto ties = [&](int64_t other) {
      return other >= 0 && other < count && scores[other] == scores[place];
    };
    for (; ties(place + step); step *= 2) place += step;
    while ((step /= 2) != 0) place += ties(place + step) ? step : 0;
    return place;
  }
};

// Lists the scores and the signed weights of the rows, to be sorted.
struct ListBinaryRows {
  LabelView labels;
  const double* scores;
  double* listed_scores;
  float* listed_weights;

  PORTABLE void operator()(int64_t row) const {
    listed_scores[row] = scores[row];
    listed_weights[row] = labels.labels[row] > 0 ? labels.Weight(row) : -labels.Weight(row);
  }
};

// Does the same for the rows of two out of many classes, with one score made of those of all
// classes.
struct ListClassPair {
  LabelView labels;
  const double* scores;
  const int *positive_rows, *negative_rows;
  int positives, classes;
  const double* direction;  // A factor for each class's score.
  double factor;
  double* listed_scores;
  float* listed_weights;

  PORTABLE void operator()(int64_t at) const {
    const int row = at < positives ? positive_rows[at] : negative_rows[at - positives];
    double score = 0;
    for (int k = 0; k < classes; ++k) score += direction[k] * scores[k * labels.rows + row];
    listed_scores[at] = factor * score;
    listed_weights[at] = at < positives ? labels.Weight(row) : -labels.Weight(row);
  }
};

// Writes the weights of the class that has the sign of `scale` in fixed point, and 0 for the other.
struct WeighClass {
  const float* weights;
  double scale;
  int64_t* fixed;

  PORTABLE void operator()(int64_t place) const {
    fixed[place] = llrint(Max(0.0, weights[place] * scale));
  }
};

// Sums the weights of the positive rows, and each such weight times the share of negative weight
// that scores lower, with ties counting half. The second sum over the first is the AUC.
struct SumWins {
  SortedRows rows;

  PORTABLE Totals operator()(int64_t place) const {
    const double weight = rows.weights[place] * rows.positive_scale;
    if (!(weight > 0)) return {};
    const int64_t first = rows.FarthestTie(place, -1), last = rows.FarthestTie(place, 1);
    const int64_t beaten = (first > 0 ? rows.negatives[first - 1] : 0) + rows.negatives[last];
    const double share = 0.5 * static_cast<double>(beaten) / rows.negatives[rows.count - 1];
    return {{llrint(weight), llrint(weight * share), 0}, {}};
  }
};

// Like SumWins, but a row's share is the precision among the rows that score at least as high.
struct SumPrecisions {
  SortedRows rows;
  const int64_t* positives;  // Like `negatives`.

  PORTABLE Totals operator()(int64_t place) const {
    const double weight = rows.weights[place] * rows.positive_scale;
    if (!(weight > 0)) return {};
    const int64_t first = rows.FarthestTie(place, -1);
    const auto from_first = [&](const int64_t* sums, double scale) {
      return static_cast<double>(sums[rows.count - 1] - (first > 0 ? sums[first - 1] : 0)) / scale;
    };
    const double right = from_first(positives, rows.positive_scale);
    const double share =
        right > 0 ? right / (right + from_first(rows.negatives, rows.negative_scale)) : 0;
    return {{llrint(weight), llrint(weight * share), 0}, {}};
  }
};

}  // namespace lightgbm_spark
