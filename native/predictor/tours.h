// Turns the trees of a model into the tours that its SHAP kernel follows.
#pragma once

#include <vector>

#include "kernels/shap_ops.h"

namespace lightgbm_spark {

// What SHAP needs beside the trees. The first two arrays describe the edge to each node, as
// model/ShapTree.scala does. The others hold each tree's quadrature rule.
struct ShapArrays {
  const int* earlier;
  const double* covers;
  const int* point_starts;
  const double *points, *weights;
};

struct Tours {
  // The arrays of `forest` are on the host.
  Tours(const ForestView& forest, const ShapArrays& shap);

  std::vector<int> starts{0};
  std::vector<TourStep> steps;
  int levels = 1;
};

}  // namespace lightgbm_spark
