#include "boosting/gradients.h"

#include <LightGBM/metric.h>
#include <LightGBM/utils/openmp_wrapper.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace lightgbm_spark {
namespace {

// What lambdarank knows of its queries, and its scratch space.
struct Queries {
  Queries(const DevicePtr& device, int rows, int count)
      : query_of_row(device, kPurpose),
        starts(device, kPurpose),
        row_of_rank(device, kPurpose, rows),
        inverse_best_dcg(device, kPurpose),
        label_gains(device, kPurpose),
        discounts(device, kPurpose),
        pulls(device, kPurpose, rows),
        factors(device, kPurpose, count) {}

  static constexpr const char* kPurpose = "the queries";
  Buffer<int> query_of_row, starts, row_of_rank;
  Buffer<double> inverse_best_dcg, label_gains, discounts, pulls, factors;
};

}  // namespace

Gradients::Gradients(DevicePtr device, const LightGBM::Dataset& dataset, int classes)
    : device_(std::move(device)),
      metadata_(dataset.metadata()),
      rows_(dataset.num_data()),
      classes_(classes),
      gradients_(device_, "the gradients", static_cast<size_t>(rows_) * classes),
      labels_(device_, "the labels", rows_),
      weights_(device_, "the weights", metadata_.weights() ? rows_ : 0) {
  labels_.Write(0, metadata_.label(), rows_);
  weights_.Write(0, metadata_.weights(), weights_.capacity());
}

void Gradients::Configure(const LightGBM::Config& config) {
  compute_ = nullptr;
  if (config.objective == "regression" && !config.reg_sqrt) {
    compute_ = [](Kernels& kernels, const Targets& t) {
      kernels.ForEach(t.rows, SquaredErrorGradients{t});
    };
  } else if (config.objective == "multiclass") {
    compute_ = [this](Kernels& kernels, const Targets& t) {
      kernels.ForEach(t.rows, SoftmaxGradients{t, classes_});
    };
  } else if (config.objective == "binary") {
    ConfigureLogistic(config);
  } else if (config.objective == "lambdarank") {
    ConfigureLambdarank(config);
  }
}

void Gradients::Compute(const double* scores) {
  compute_(*device_->kernels, {labels_.data(), weights_.data(), scores, gradients_.data(), rows_});
}

void Gradients::Upload(const float* g, const float* h) {
  const int64_t count = int64_t{rows_} * classes_;
  std::vector<Gradient> staged(std::min<int64_t>(count, 1 << 20));
  for (int64_t first = 0; first < count; first += staged.size()) {
    const int64_t size = std::min<int64_t>(staged.size(), count - first);
#pragma omp parallel for num_threads(OMP_NUM_THREADS()) schedule(static) if (size > 1 << 14)
    for (int64_t at = 0; at < size; ++at) staged[at] = {g[first + at], h[first + at]};
    gradients_.Write(first, staged.data(), size);
  }
}

void Gradients::ConfigureLogistic(const LightGBM::Config& config) {
  const float* labels = metadata_.label();
  const auto own = std::count_if(labels, labels + rows_, [](float label) { return label > 0; });
  const double positives = device_->team.SpanOf(static_cast<int>(own)).all;
  const double negatives = device_->team.SpanOf(rows_).all - positives,
               larger = std::max(positives, negatives);
  const bool balances = config.is_unbalance && positives > 0 && negatives > 0;
  const double positive_weight = (balances ? larger / positives : 1) * config.scale_pos_weight;
  const double negative_weight = balances ? larger / negatives : 1;
  compute_ = [=, slope = config.sigmoid](Kernels& kernels, const Targets& t) {
    kernels.ForEach(t.rows, LogisticGradients{t, slope, positive_weight, negative_weight});
  };
}

// LightGBM's own objective has checked the labels and the queries by now.
void Gradients::ConfigureLambdarank(const LightGBM::Config& config) {
  const int count = metadata_.num_queries(), truncation = config.lambdarank_truncation_level;
  const std::vector<int> starts(metadata_.query_boundaries(),
                                metadata_.query_boundaries() + count + 1);
  std::vector<double> gains = config.label_gain, discounts, inverse_best_dcg;
  LightGBM::DCGCalculator::DefaultLabelGain(&gains);
  std::vector<int> query_of_row;
  for (int query = 0; query < count; ++query) {
    std::vector<float> labels(metadata_.label() + starts[query],
                              metadata_.label() + starts[query + 1]);
    std::sort(labels.rbegin(), labels.rend());
    while (discounts.size() < labels.size())
      discounts.push_back(1 / std::log2(2.0 + discounts.size()));
    double best = 0;
    for (size_t rank = 0; rank < std::min<size_t>(truncation, labels.size()); ++rank) {
      best += discounts[rank] * gains[static_cast<int>(labels[rank])];
    }
    inverse_best_dcg.push_back(best > 0 ? 1 / best : best);
    query_of_row.insert(query_of_row.end(), labels.size(), query);
  }

  const auto q = std::make_shared<Queries>(device_, rows_, count);
  q->query_of_row.Assign(query_of_row);
  q->starts.Assign(starts);
  q->inverse_best_dcg.Assign(inverse_best_dcg);
  q->label_gains.Assign(gains);
  q->discounts.Assign(discounts);
  compute_ = [=, slope = config.sigmoid, normalises = config.lambdarank_norm](Kernels& kernels,
                                                                              const Targets& t) {
    const Ranking ranking{t,
                          q->query_of_row.data(),
                          q->starts.data(),
                          q->inverse_best_dcg.data(),
                          q->label_gains.data(),
                          q->discounts.data(),
                          slope,
                          truncation,
                          normalises,
                          q->row_of_rank.data(),
                          q->pulls.data(),
                          q->factors.data()};
    kernels.ForEach(t.rows, RankRows{ranking});
    kernels.ForEach(t.rows, SumPairs{ranking});
    kernels.ForEach(count, WeighQueries{ranking});
    kernels.ForEach(t.rows, WeighRankedRows{ranking});
  };
}

}  // namespace lightgbm_spark
