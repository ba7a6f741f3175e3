// Views of the labels, weights and queries of a data set on the device.
#pragma once

#include "core/portable.h"

namespace lightgbm_spark {

struct LabelView {
  const float* labels;
  const float* weights;  // Null if the rows have no weights.
  int64_t rows;
  bool reg_sqrt = false;  // Under reg_sqrt, the trees are fitted to the labels' square roots.

  PORTABLE float Label(int64_t row) const {
    return reg_sqrt ? copysignf(sqrtf(fabsf(labels[row])), labels[row]) : labels[row];
  }
  PORTABLE float Weight(int64_t row) const { return weights ? weights[row] : 1.0f; }
  // The weight by which `mape` makes an error relative to its label.
  PORTABLE float RelativeWeight(int64_t row) const {
    return 1 / Max(1.0f, fabsf(Label(row))) * Weight(row);
  }
};

struct QueryView {
  const int* query_of_row;
  const int* starts;
  const double* discounts;  // By rank.
  int* row_of_rank;         // Indexed by the query's start plus the rank. RankRows fills it.
  int count;

  PORTABLE int Size(int64_t query) const { return starts[query + 1] - starts[query]; }
};

// Ranks each row within its query, with the highest score first and ties in the rows' order.
struct RankRows {
  QueryView queries;
  const double* scores;

  PORTABLE void operator()(int64_t row) const {
    const int query = queries.query_of_row[row], start = queries.starts[query];
    // A NaN counts as lowest, so that the ranks are always a permutation.
    const double own = fmax(scores[row], -HUGE_VAL);
    const int end = queries.starts[query + 1], at = static_cast<int>(row);
    int rank = 0;
    UNROLLED
    for (int other = start; other < at; ++other) rank += scores[other] >= own;
    if (own == -HUGE_VAL) rank = at - start;
    UNROLLED
    for (int other = at + 1; other < end; ++other) rank += scores[other] > own;
    queries.row_of_rank[start + rank] = at;
  }
};

}  // namespace lightgbm_spark
