#pragma once

#include <vector>

#include "core/split_math.h"

namespace lightgbm_spark {

// How trees are grown. Features are named by their index among the user's columns.
struct TreeSettings {
  SplitSettings split;
  int max_leaves;
  int max_depth;  // No limit unless positive.
  double monotone_penalty;
  std::vector<int8_t> directions;    // Empty, or one for each column.
  std::vector<double> gain_factors;  // Likewise.
  std::vector<std::vector<int>> interactions;
  double tree_feature_share, node_feature_share;
  int feature_seed, threshold_seed;
  double pool_bytes;       // For histograms; chosen from the device's free memory unless positive.
  double spare_row_bytes;  // What may be spent on speed alone.
  int wave_width;

  int Direction(int column) const { return directions.empty() ? 0 : directions[column]; }
};

}  // namespace lightgbm_spark
