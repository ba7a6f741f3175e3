#include "boosting/curves.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "sorting the scores";

// Twice the total weight of a class still fits into 63 bits.
double ScaleFor(double total_weight) { return std::ldexp(1.0, 60 - std::ilogb(total_weight)); }

}  // namespace

CurveMetrics::CurveMetrics(ContextPtr context, DeviceLabels* labels, const LightGBM::Config& config)
    : context_(std::move(context)),
      labels_(labels),
      classes_(std::max(config.num_class, 2)),
      costs_(config.auc_mu_weights_matrix),
      class_starts_(classes_ + 1),
      rows_by_class_(context_, kPurpose),
      scores_(context_, kPurpose),
      directions_(context_, kPurpose),
      weights_(context_, kPurpose),
      positives_(context_, kPurpose),
      totals_(context_, kPurpose) {
  // These metrics take up to 32 bytes a row and some scratch space for the sort. Requiring 64
  // leaves about as much again for the learner.
  const int rows = labels->rows();
  if (context_->kernels->FreeBytes() / 64 < static_cast<size_t>(rows)) return;
  const LabelView on_host{labels->metadata().label(), labels->metadata().weights(), rows};
  std::vector<double> class_weights(classes_);
  for (int row = 0; row < rows; ++row) {
    const float label = config.num_class > 1 ? on_host.labels[row] : on_host.labels[row] > 0;
    if (on_host.Weight(row) < 0 || !(label >= 0 && label < classes_)) return;
    class_weights[static_cast<int>(label)] += on_host.Weight(row);
    ++class_starts_[static_cast<int>(label) + 1];
  }
  if (!std::all_of(class_weights.begin(), class_weights.end(), [](double w) { return w > 0; }))
    return;
  class_weights_ = std::move(class_weights);
  if (config.num_class == 1) return;

  std::partial_sum(class_starts_.begin(), class_starts_.end(), class_starts_.begin());
  std::vector<int> next = class_starts_, by_class(rows);
  for (int row = 0; row < rows; ++row)
    by_class[next[static_cast<int>(on_host.labels[row])]++] = row;
  rows_by_class_.Assign(by_class);
}

std::optional<double> CurveMetrics::Auc(const double* scores) {
  if (class_weights_.empty() || rows_by_class_.data()) return std::nullopt;
  return Mean(SumWins{SortBinary(scores)}, labels_->rows());
}

std::optional<double> CurveMetrics::AveragePrecision(const double* scores) {
  if (class_weights_.empty() || rows_by_class_.data()) return std::nullopt;
  const SortedRows sorted = SortBinary(scores);
  positives_.Reserve(sorted.count);
  context_->kernels->ForEach(sorted.count,
                             WeighClass{sorted.weights, sorted.positive_scale, positives_.data()});
  context_->kernels->PrefixSum(positives_.data(), labels_->rows());
  return Mean(SumPrecisions{sorted, positives_.data()}, sorted.count);
}

// AUC-mu is the mean AUC of all pairs of classes. The rows of a pair are scored along the direction
// in which the costs of the two classes differ.
std::optional<double> CurveMetrics::AucMu(const double* scores) {
  if (!rows_by_class_.data()) return std::nullopt;
  double sum = 0;
  for (int a = 0; a < classes_; ++a) {
    for (int b = a + 1; b < classes_; ++b) {
      std::vector<double> direction(classes_);
      for (int k = 0; k < classes_; ++k) direction[k] = costs_[a][k] - costs_[b][k];
      directions_.Assign(direction);
      const int positives = class_starts_[a + 1] - class_starts_[a];
      const int count = positives + class_starts_[b + 1] - class_starts_[b];
      scores_.Reserve(size_t{2} * count);
      weights_.Reserve(size_t{2} * count);
      const int* rows = rows_by_class_.data();
      context_->kernels->ForEach(
          count, ListClassPair{labels_->view(), scores, rows + class_starts_[a],
                               rows + class_starts_[b], positives, classes_, directions_.data(),
                               direction[a] - direction[b], scores_.data(), weights_.data()});
      sum += Mean(SumWins{Sort(count, class_weights_[a], class_weights_[b])}, count);
    }
  }
  return 2 * sum / classes_ / (classes_ - 1);
}

SortedRows CurveMetrics::SortBinary(const double* scores) {
  const int rows = labels_->rows();
  scores_.Reserve(size_t{2} * rows);
  weights_.Reserve(size_t{2} * rows);
  context_->kernels->ForEach(
      rows, ListBinaryRows{labels_->view(), scores, scores_.data(), weights_.data()});
  return Sort(rows, class_weights_[1], class_weights_[0]);
}

SortedRows CurveMetrics::Sort(int count, double positive_weight, double negative_weight) {
  Kernels& kernels = *context_->kernels;
  const int at = kernels.Sort(scores_.data(), weights_.data(), count);
  int64_t* spare_half = reinterpret_cast<int64_t*>(scores_.data() + (count - at));
  const SortedRows sorted{scores_.data() + at,       weights_.data() + at,     spare_half, count,
                          ScaleFor(positive_weight), ScaleFor(negative_weight)};
  kernels.ForEach(count, WeighClass{sorted.weights, -sorted.negative_scale, spare_half});
  kernels.PrefixSum(spare_half, count);
  return sorted;
}

double CurveMetrics::Mean(const Reduction& weighted_shares, int64_t count) {
  const Totals totals = Reduce(count, weighted_shares, &totals_);
  return static_cast<double>(totals.sums[1]) / static_cast<double>(totals.sums[0]);
}

}  // namespace lightgbm_spark
