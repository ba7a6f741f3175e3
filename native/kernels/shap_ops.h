// Operations that compute SHAP values by the quadrature that model/Shap.scala explains.
//
// A thread takes one row through a share of the trees. It follows a *tour* that enters and leaves
// each edge of a tree, and keeps a running total of the leaves, each weighted by the chance to
// reach it. The sum of the leaves below an edge is what that total gains between entering and
// leaving.
#pragma once

#include "kernels/predict_ops.h"

namespace lightgbm_spark {

struct TourStep {
  enum Kind : uint8_t { kEnter, kLeave, kLeaf };

  PackedNode split;  // The node from which the edge leads.
  double cover, earlier_cover, value;
  int column;
  int level, earlier_level;  // The depths of this edge, and of the last one with the same feature.
  Kind kind;
  bool is_right;
  bool saves, restores;  // Whether the chance to reach the node is kept for its second child.
};

struct ToursView {
  const int* step_starts;  // By tree, as are the starts of the points of its quadrature rule.
  const TourStep* steps;
  const int* point_starts;
  const double *points, *weights;
  int shares;  // The trees of an output are dealt out to this many threads.
};

// Runs for each share, output and row.
struct TourTrees {
  static constexpr int kPoints = 4;  // The points of the rule that one tour evaluates.

  // A tour takes the smaller child first, so each saved chance at least halves the leaves left.
  static constexpr int kMaxSaved = 18;

  ForestView forest;
  ToursView tours;
  int rows;
  const uint32_t* ranks;
  uint8_t* passes;  // By level, share and output: whether the row passes the tests of a feature.
  double* parts;    // By column, share and output. They must be zero.

  PORTABLE int Threads() const { return tours.shares * forest.outputs * rows; }

  PORTABLE void operator()(int64_t index) const {
    const int thread = static_cast<int>(index);
    for (int tree = thread / rows; tree < forest.trees; tree += tours.shares * forest.outputs) {
      for (int at = tours.point_starts[tree]; at < tours.point_starts[tree + 1]; at += kPoints)
        Tour(thread, tree, at);
    }
  }

  PORTABLE void Tour(int thread, int tree, int first_point) const {
    double t[kPoints], reach[kPoints], total[kPoints], saved[kMaxSaved][kPoints];
    for (int n = 0; n < kPoints; ++n) {
      const bool exists = first_point + n < tours.point_starts[tree + 1];
      t[n] = exists ? tours.points[first_point + n] : 0.5;
      reach[n] = exists ? tours.weights[first_point + n] : 0;
      total[n] = 0;
    }
    const int row = thread % rows, threads = Threads();
    int top = 0;
    for (int at = tours.step_starts[tree]; at < tours.step_starts[tree + 1]; ++at) {
      const TourStep step = tours.steps[at];
      const bool passed = step.earlier_level == 0 || passes[step.earlier_level * threads + thread];
      const bool is_right = forest.GoesRight(step.split, ranks[step.split.View() * rows + row]);
      const bool pass = passed && is_right == step.is_right;
      if (step.kind == TourStep::kEnter) passes[step.level * threads + thread] = pass;
      top -= step.restores;

      const double gap = pass - step.cover, earlier_gap = passed - step.earlier_cover;
      double change = 0;
      for (int n = 0; n < kPoints; ++n) {
        if (step.restores) reach[n] = saved[top][n];
        if (step.saves) saved[top][n] = reach[n];
        const double factor = step.cover + t[n] * gap;
        const double inverse = 1 / (factor * (step.earlier_cover + t[n] * earlier_gap));
        const double below = reach[n] * (factor * factor * inverse);
        if (step.kind == TourStep::kLeaf) {
          total[n] += below * step.value;
          change += below * step.value * inverse;
        } else if (step.kind == TourStep::kEnter) {
          reach[n] = below;
          change -= total[n] * inverse;
        } else {
          change += total[n] * inverse;
        }
      }
      top += step.saves;
      // The slope of this edge, less that of the earlier one, is this number times the inverse.
      const double slope = pass * step.earlier_cover - passed * step.cover;
      parts[step.column * threads + thread] += change * slope;
    }
  }
};

// Runs for each column, output and row, and adds up the shares in their order.
struct AddShares {
  int shares, cells;  // A share of a column has a cell for each output and row.
  const double* parts;
  double* values;

  PORTABLE void operator()(int64_t index) const {
    const double* own = parts + index / cells * shares * cells + index % cells;
    double sum = 0;
    for (int share = 0; share < shares; ++share) sum += own[share * cells];
    values[index] = sum;
  }
};

}  // namespace lightgbm_spark
