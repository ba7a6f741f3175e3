// The metrics of one data set, computed from its scores on the device.
#pragma once

#include <LightGBM/config.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "boosting/curves.h"
#include "boosting/labels.h"

namespace lightgbm_spark {

// An instance is valid for one version of the labels, and must be replaced when they change.
class DeviceMetrics {
 public:
  // `config` is the one with which LightGBM made its own metrics.
  DeviceMetrics(const ContextPtr& context, DeviceLabels* labels, const LightGBM::Config& config);

  int version() const { return version_; }

  // Returns the values of one LightGBM metric, given the names that it reports, such as ndcg@1 and
  // ndcg@3. Returns nothing for a metric that must be left to LightGBM's code on the host.
  std::optional<std::vector<double>> Of(const std::vector<std::string>& names, const double* scores,
                                        std::optional<Link> link);

 private:
  std::optional<double> OfRows(const std::string& name, const double* scores,
                               std::optional<Link> link);
  std::optional<double> OfCurve(const std::string& name, const double* scores);
  double R2(double residual_squares);
  std::vector<double> OfQueries(const std::vector<std::string>& names, const double* scores);
  template <class Terms>
  WeightedSum Sum(int64_t count, const Terms& terms);

  ContextPtr context_;
  DeviceLabels* labels_;
  int version_;
  LightGBM::Config config_;
  bool has_short_queries_;
  std::optional<CurveMetrics> curves_;
  std::optional<double> label_squares_;  // The weighted squares of the labels about their mean.
  Buffer<WeightedSum> sums_;
  Buffer<float> query_weights_;
  Buffer<double> label_gains_;
  std::map<int, Buffer<double>> inverse_best_dcg_;  // By the number of positions.
};

}  // namespace lightgbm_spark
