// Computes the area under the ROC curve from scores that are on the device.
#pragma once

#include <LightGBM/dataset.h>

#include <optional>

#include "collective/context.h"

namespace lightgbm_spark {

class Auc {
 public:
  Auc(ContextPtr context, const LightGBM::Metadata& metadata, int rows);

  // Returns nothing if a weight is negative, a class has no weight, or the device has no room.
  std::optional<double> Of(const double* scores);

 private:
  ContextPtr context_;
  int rows_;
  double positive_scale_ = 0, negative_scale_ = 0;
  Buffer<float> weights_, sorted_weights_;
  Buffer<double> sorted_scores_;
  Buffer<Totals> wins_;
};

}  // namespace lightgbm_spark
