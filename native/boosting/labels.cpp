#include "boosting/labels.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <set>

namespace lightgbm_spark {
namespace {

// This set lists every live DeviceLabels. LightGBM does not tell a booster when a field of its
// Dataset is set, so c_api/dataset_fields.cpp notifies them through MarkChanged.
std::mutex copies_lock;
std::set<DeviceLabels*> copies;

}  // namespace

DeviceLabels::DeviceLabels(const ContextPtr& context, const LightGBM::Dataset& dataset)
    : dataset_(dataset),
      labels_(context, "the labels"),
      weights_(context, "the weights"),
      query_of_row_(context, "the queries"),
      query_starts_(context, "the queries"),
      row_of_rank_(context, "the queries"),
      discounts_(context, "the queries") {
  const std::lock_guard lock(copies_lock);
  copies.insert(this);
}

DeviceLabels::~DeviceLabels() {
  const std::lock_guard lock(copies_lock);
  copies.erase(this);
}

void DeviceLabels::MarkChanged(const LightGBM::Dataset* dataset) {
  const std::lock_guard lock(copies_lock);
  for (DeviceLabels* copy : copies) copy->version_ += &copy->dataset_ == dataset;
}

LabelView DeviceLabels::view() {
  const float* weights = metadata().weights();
  if (const int version = version_; version != version_of_labels_) {
    labels_.Assign(metadata().label(), rows());
    weights_.Assign(weights, weights ? rows() : 0);
    version_of_labels_ = version;
  }
  return {labels_.data(), weights ? weights_.data() : nullptr, rows()};
}

QueryView DeviceLabels::queries() {
  const int count = metadata().num_queries();
  if (const int version = version_; version != version_of_queries_) {
    const int* starts = metadata().query_boundaries();
    std::vector<int> query_of_row;
    for (int query = 0; query < count; ++query) query_of_row.resize(starts[query + 1], query);
    query_of_row_.Assign(query_of_row);
    query_starts_.Assign(starts, count + 1);
    discounts_.Assign(Discounts());
    row_of_rank_.Reserve(rows());
    version_of_queries_ = version;
  }
  return {query_of_row_.data(), query_starts_.data(), discounts_.data(), row_of_rank_.data(),
          count};
}

int DeviceLabels::LongestQuery() const {
  const int* starts = metadata().query_boundaries();
  int longest = 0;
  for (int query = 0; query < metadata().num_queries(); ++query)
    longest = std::max(longest, starts[query + 1] - starts[query]);
  return longest;
}

std::vector<double> DeviceLabels::InverseBestDcg(const std::vector<double>& gains,
                                                 int positions) const {
  const int* starts = metadata().query_boundaries();
  const std::vector<double> discounts = Discounts();
  std::vector<double> result;
  std::vector<float> best;
  for (int query = 0; query < metadata().num_queries(); ++query) {
    const float *first = metadata().label() + starts[query],
                *end = metadata().label() + starts[query + 1];
    best.resize(std::min<size_t>(positions, end - first));
    std::partial_sort_copy(first, end, best.begin(), best.end(), std::greater<>());
    double dcg = 0;
    for (size_t rank = 0; rank < best.size(); ++rank)
      dcg += discounts[rank] * gains.at(static_cast<int>(best[rank]));
    result.push_back(dcg > 0 ? 1 / dcg : 0);
  }
  return result;
}

std::vector<double> DeviceLabels::Discounts() const {
  std::vector<double> discounts(LongestQuery());
  for (size_t rank = 0; rank < discounts.size(); ++rank)
    discounts[rank] = 1 / std::log2(2.0 + rank);
  return discounts;
}

}  // namespace lightgbm_spark
