// Computes the metrics that sort the rows by score: AUC, average precision and AUC-mu.
#pragma once

#include <LightGBM/config.h>

#include <optional>
#include <vector>

#include "boosting/labels.h"

namespace lightgbm_spark {

// Each metric returns nothing if a weight is negative, a class has no weight, or the device has no
// room. LightGBM's code on the host then computes it.
class CurveMetrics {
 public:
  CurveMetrics(ContextPtr context, DeviceLabels* labels, const LightGBM::Config& config);

  std::optional<double> Auc(const double* scores);
  std::optional<double> AveragePrecision(const double* scores);
  std::optional<double> AucMu(const double* scores);

 private:
  // Returns the rows of the two classes of a binary label, sorted.
  SortedRows SortBinary(const double* scores);
  // Sorts the first `count` entries of `scores_` and `weights_`.
  SortedRows Sort(int count, double positive_weight, double negative_weight);
  double Mean(const Reduction& weighted_shares, int64_t count);

  ContextPtr context_;
  DeviceLabels* labels_;
  const int classes_;
  std::vector<std::vector<double>> costs_;  // `auc_mu_weights`, by row and column.
  std::vector<double> class_weights_;       // Empty if the metrics are left to the host.
  std::vector<int> class_starts_;           // Where each class starts in `rows_by_class_`.
  Buffer<int> rows_by_class_;
  Buffer<double> scores_, directions_;
  Buffer<float> weights_;
  Buffer<int64_t> positives_;
  Buffer<Totals> totals_;
};

}  // namespace lightgbm_spark
