// The labels, weights and queries of a Dataset, copied to the device when they are first needed and
// again after the user has changed them.
#pragma once

#include <LightGBM/dataset.h>

#include <atomic>
#include <vector>

#include "collective/context.h"

namespace lightgbm_spark {

class DeviceLabels {
 public:
  DeviceLabels(const ContextPtr& context, const LightGBM::Dataset& dataset);
  DeviceLabels(const DeviceLabels&) = delete;
  ~DeviceLabels();

  // Tells the copies of this Dataset's fields that they are out of date.
  static void MarkChanged(const LightGBM::Dataset* dataset);
  // The version increases with every change, so that values derived from the fields can be rebuilt.
  int version() const { return version_; }

  const LightGBM::Metadata& metadata() const { return dataset_.metadata(); }
  int rows() const { return dataset_.num_data(); }
  LabelView view();
  QueryView queries();

  int LongestQuery() const;
  // Returns for each query 1 over the DCG of its best `positions` rows, or 0 if that DCG is 0.
  std::vector<double> InverseBestDcg(const std::vector<double>& gains, int positions) const;

 private:
  std::vector<double> Discounts() const;

  const LightGBM::Dataset& dataset_;
  std::atomic<int> version_{0};
  int version_of_labels_ = -1, version_of_queries_ = -1;
  Buffer<float> labels_, weights_;
  Buffer<int> query_of_row_, query_starts_, row_of_rank_;
  Buffer<double> discounts_;
};

}  // namespace lightgbm_spark
