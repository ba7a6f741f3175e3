#pragma once

#include <vector>

#include "core/split_math.h"

namespace lightgbm_spark {

// Returns how many of `count` features are drawn for a `share` of them.
inline int ShareOf(size_t count, double share) {
  return Max(1, static_cast<int>(count * share + 0.5));
}

// The parameters of `use_quantized_grad`.
struct Quantization {
  int levels;  // 0 if the gradients are not quantized.
  bool is_stochastic, renews_leaves;
  int seed;
};

// The settings for growing trees. Features are identified by their index among the user's columns.
struct TreeSettings {
  SplitSettings split;
  Quantization quantization;
  int max_leaves;
  int max_depth;  // No limit unless positive.
  double monotone_penalty;
  std::vector<int8_t> monotone_constraints;  // The monotone constraint of each column, or empty.
  std::vector<double> feature_contri;        // The `feature_contri` of each column, or empty.
  std::vector<std::vector<int>> interactions;
  double tree_feature_share, node_feature_share;
  int feature_seed, threshold_seed;
  double pool_bytes;       // The histogram pool's size. Unless positive, free memory decides it.
  double spare_row_bytes;  // How many bytes per row may go to copies that only add speed.
  int wave_width;

  bool RenewsLeaves() const { return quantization.levels > 0 && quantization.renews_leaves; }
  // Returns the share of its gain that a monotone split keeps at this depth.
  double MonotoneFactor(int depth) const {
    if (monotone_penalty == 0) return 1 + kEpsilon;
    if (monotone_penalty >= depth + 1) return kEpsilon;
    const double lost = monotone_penalty <= 1 ? std::ldexp(monotone_penalty, -depth)
                                              : std::exp2(monotone_penalty - 1 - depth);
    return 1 - lost + kEpsilon;
  }
  int Direction(int column) const {
    return monotone_constraints.empty() ? 0 : monotone_constraints[column];
  }
};

}  // namespace lightgbm_spark
