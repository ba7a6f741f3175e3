// Operations that compute the area under the ROC curve (AUC) from rows sorted by score.
#pragma once

#include "kernels/row_ops.h"

namespace lightgbm_spark {

struct SortedRows {
  const double* scores;
  const float* weights;  // Below 0 for the negative rows.
  // At each place, the weight of the negative rows up to and including it.
  int64_t* negatives;
  int64_t count;
  // These factors convert the weights of each class to fixed point.
  double positive_scale, negative_scale;
};

// Writes each row's own term of `negatives`. The caller then turns them into running sums.
struct WeighNegatives {
  SortedRows rows;

  PORTABLE void operator()(int64_t place) const {
    rows.negatives[place] = llrint(Max(0.0, -rows.weights[place] * rows.negative_scale));
  }
};

// Sums the weights of the positive rows, and each such weight times the share of negative weight
// that scores lower, with ties counting half. The second sum over the first is the AUC.
struct SumWins {
  SortedRows rows;

  PORTABLE Totals operator()(int64_t place) const {
    const double weight = rows.weights[place] * rows.positive_scale;
    if (!(weight > 0)) return {};
    const int64_t first = FarthestTie(place, -1), last = FarthestTie(place, 1);
    const int64_t beaten = (first > 0 ? rows.negatives[first - 1] : 0) + rows.negatives[last];
    const double share = 0.5 * static_cast<double>(beaten) / rows.negatives[rows.count - 1];
    return {{llrint(weight), llrint(weight * share), 0}, {}};
  }

  // Finds the last row with the same score in the direction of `step`. The steps double and then
  // halve, since most rows tie with none and some with millions.
  PORTABLE int64_t FarthestTie(int64_t place, int64_t step) const {
    const auto ties = [&](int64_t other) {
      return other >= 0 && other < rows.count && rows.scores[other] == rows.scores[place];
    };
    for (; ties(place + step); step *= 2) place += step;
    while ((step /= 2) != 0) place += ties(place + step) ? step : 0;
    return place;
  }
};

}  // namespace lightgbm_spark
