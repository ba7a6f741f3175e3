// Work on each row by itself: scores, bags, and the sums that set a tree's fixed point.
#pragma once

#include "core/layout.h"

namespace lightgbm_spark {

struct NumberRows {
  int* order;

  PORTABLE void operator()(int64_t row) const { order[row] = static_cast<int>(row); }
};

struct RescaleScores {
  double* scores;
  double factor, offset;

  PORTABLE void operator()(int64_t row) const { scores[row] = scores[row] * factor + offset; }
};

// As in LightGBM, a child below 0 is the leaf ~child. The threads of a warp are at different nodes,
// and then pay for each load, so a node is read in two.
struct alignas(16) TreeNode {
  Rule rule;
  int left, right;
};
static_assert(sizeof(TreeNode) == 32);

// Rows in the bag, out of it and of validation all take this one way through a tree.
struct TreeWalk {
  BinView bins;
  const TreeNode* nodes;
  const uint32_t* bitsets;
  const int* places;  // Where a column split has taken the rows already, or null.

  PORTABLE bool GoesLeft(const Rule& rule, int64_t row) const {
    return rule.GoesLeft(bins.Get(rule.column, row), bitsets);
  }
  PORTABLE int Leaf(int64_t row) const {
    int at = places ? places[row] : 0;
    while (at >= 0) {
      const TreeNode node = nodes[at];
      at = GoesLeft(node.rule, row) ? node.left : node.right;
    }
    return ~at;
  }
};

struct AddTreeToScores {
  TreeWalk walk;
  const double* leaf_values;
  double* scores;

  PORTABLE void operator()(int64_t row) const { scores[row] += leaf_values[walk.Leaf(row)]; }
};

// One byte a row, which is 0 for the rows that a tree is grown on. Null takes them all.
struct Bag {
  const uint8_t* left_out;

  PORTABLE bool Has(int64_t row) const { return !left_out || !left_out[row]; }
};

// The leaf of each row in the bag, and -1 for the others.
struct FindLeaves {
  TreeWalk walk;
  Bag bag;
  int* leaves;

  PORTABLE void operator()(int64_t row) const { leaves[row] = bag.Has(row) ? walk.Leaf(row) : -1; }
};

// What a row is drawn by, whichever worker holds it.
struct RowKeys {
  Key key;
  int64_t first_row;

  PORTABLE double Uniform(int64_t row) const { return key.With(first_row + row).Uniform(); }
};

struct DrawBag {
  RowKeys keys;
  const float* labels;
  double positive_share, negative_share;
  uint8_t* left_out;

  PORTABLE void operator()(int64_t row) const {
    left_out[row] = keys.Uniform(row) >= (labels[row] > 0 ? positive_share : negative_share);
  }
};

// The gradients of all classes, class after class.
struct GradientView {
  Gradient* gradients;
  int64_t rows;
  int classes;

  // What GOSS ranks a row by.
  PORTABLE uint32_t Importance(int64_t row) const {
    float sum = 0;
    for (int k = 0; k < classes; ++k) {
      const Gradient gradient = gradients[k * rows + row];
      sum += fabsf(gradient.g * gradient.h);
    }
    return MagnitudeBits(sum);
  }
};

// GOSS: keeps the important rows, and a share of the others with their gradients scaled up.
struct DrawImportantBag {
  GradientView view;
  RowKeys keys;
  uint32_t least_importance;
  double other_share;
  uint8_t* left_out;

  PORTABLE void operator()(int64_t row) const {
    const bool is_important = view.Importance(row) >= least_importance;
    const bool is_drawn = !is_important && keys.Uniform(row) < other_share;
    left_out[row] = !is_important && !is_drawn;
    for (int k = 0; is_drawn && k < view.classes; ++k) {
      Gradient& gradient = view.gradients[k * view.rows + row];
      const float factor = static_cast<float>(1 / other_share);
      gradient = {gradient.g * factor, gradient.h * factor};
    }
  }
};

// What a reduction over the rows gives: sums and maxima, which no order can change.
struct Totals {
  static constexpr int kSums = 5, kMaxima = 2;

  int64_t sums[kSums];
  uint32_t maxima[kMaxima];

  PORTABLE void Add(const Totals& other) {
    // The sums of a wrong guess at the fixed point may wrap around.
    for (int n = 0; n < kSums; ++n) sums[n] = static_cast<uint64_t>(sums[n]) + other.sums[n];
    for (int n = 0; n < kMaxima; ++n) maxima[n] = Max(maxima[n], other.maxima[n]);
  }
};

// How many rows reach each of three levels of importance.
struct CountImportantRows {
  GradientView view;
  uint32_t levels[3];

  PORTABLE Totals operator()(int64_t row) const {
    const uint32_t importance = view.Importance(row);
    return {{importance >= levels[0], importance >= levels[1], importance >= levels[2]}, {}};
  }
};

// All that sets a tree's fixed point, over the rows of the bag. The maxima are the magnitudes of
// the largest gradient and Hessian.
struct SumGradients {
  enum Sum { kRows, kMagnitudeG, kMagnitudeH, kG, kH };

  const Gradient* gradients;
  Bag bag;
  Scale coarse;  // Of the upper bounds of the magnitudes.
  Scale scale;   // Of the gradients and Hessians themselves.

  PORTABLE Totals operator()(int64_t row) const {
    if (!bag.Has(row)) return {};
    const Gradient own = gradients[row];
    const Sums fixed = scale.Fix(own);
    return {{1, llrintf(ceilf(fabsf(own.g) * coarse.g)), llrintf(ceilf(fabsf(own.h) * coarse.h)),
             fixed.g, fixed.h},
            {MagnitudeBits(own.g), MagnitudeBits(own.h)}};
  }
};

}  // namespace lightgbm_spark
