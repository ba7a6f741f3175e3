#include "boosting/metrics.h"

#include <LightGBM/metric.h>

#include <utility>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the metrics";
// Ranking a query takes quadratic time, so longer queries are left to the host. LightGBM refuses
// them for NDCG, but allows them for MAP.
constexpr int kLongestQuery = 10000;

}  // namespace

DeviceMetrics::DeviceMetrics(const ContextPtr& context, DeviceLabels* labels,
                             const LightGBM::Config& config)
    : context_(context),
      labels_(labels),
      version_(labels->version()),
      config_(config),
      has_short_queries_(labels->metadata().num_queries() > 0 &&
                         labels->LongestQuery() <= kLongestQuery),
      sums_(context, kPurpose),
      query_weights_(context, kPurpose),
      label_gains_(context, kPurpose) {
  if (!has_short_queries_) return;
  LightGBM::DCGCalculator::DefaultLabelGain(&config_.label_gain);
  label_gains_.Assign(config_.label_gain);
  if (labels->metadata().weights() && labels->metadata().query_weights())
    query_weights_.Assign(labels->metadata().query_weights(), labels->metadata().num_queries());
}

std::optional<std::vector<double>> DeviceMetrics::Of(const std::vector<std::string>& names,
                                                     const double* scores,
                                                     std::optional<Link> link) {
  const std::string name = names[0].substr(0, names[0].find('@'));
  if ((name == "ndcg" || name == "map") && has_short_queries_) return OfQueries(names, scores);
  const bool is_curve = name == "auc" || name == "average_precision" || name == "auc_mu";
  const auto value = is_curve ? OfCurve(name, scores) : OfRows(name, scores, link);
  return value ? std::optional(std::vector{*value}) : std::nullopt;
}

std::optional<double> DeviceMetrics::OfRows(const std::string& name, const double* scores,
                                            std::optional<Link> link) {
  const std::pair<const char*, std::pair<RowMetric, double>> metrics[] = {
      {"l1", {RowMetric::kL1, 0}},
      {"l2", {RowMetric::kL2, 0}},
      {"rmse", {RowMetric::kL2, 0}},
      {"r2", {RowMetric::kL2, 0}},
      {"quantile", {RowMetric::kQuantile, config_.alpha}},
      {"huber", {RowMetric::kHuber, config_.alpha}},
      {"fair", {RowMetric::kFair, config_.fair_c}},
      {"poisson", {RowMetric::kPoisson, 0}},
      {"mape", {RowMetric::kMape, 0}},
      {"gamma", {RowMetric::kGamma, 0}},
      {"gamma_deviance", {RowMetric::kGammaDeviance, 0}},
      {"tweedie", {RowMetric::kTweedie, config_.tweedie_variance_power}},
      {"binary_logloss", {RowMetric::kBinaryLogloss, 0}},
      {"binary_error", {RowMetric::kBinaryError, 0}},
      {"cross_entropy", {RowMetric::kCrossEntropy, 0}},
      {"cross_entropy_lambda", {RowMetric::kCrossEntropyLambda, 0}},
      {"kullback_leibler", {RowMetric::kKullbackLeibler, 0}},
      {"multi_logloss", {RowMetric::kMultiLogloss, 0}},
      {"multi_error", {RowMetric::kMultiError, config_.multi_error_top_k}}};
  for (const auto& [known, rule] : metrics) {
    if (name != known) continue;
    const auto [metric, parameter] = rule;
    // With a custom objective, LightGBM takes the scores as predictions for all metrics but this.
    const Link own{metric == RowMetric::kCrossEntropyLambda ? Link::kSoftplus : Link::kIdentity};
    const WeightedSum total = Sum(
        labels_->rows(),
        RowLoss{labels_->view(), scores, config_.num_class, link.value_or(own), metric, parameter});
    if (metric == RowMetric::kGammaDeviance) return total.sum;
    if (name == "r2") return R2(total.sum);
    return name == "rmse" ? std::sqrt(total.sum / total.weight) : total.sum / total.weight;
  }
  return std::nullopt;
}

std::optional<double> DeviceMetrics::OfCurve(const std::string& name, const double* scores) {
  if (!curves_) curves_.emplace(context_, labels_, config_);
  if (name == "auc_mu") return curves_->AucMu(scores);
  return name == "auc" ? curves_->Auc(scores) : curves_->AveragePrecision(scores);
}

double DeviceMetrics::R2(double residual_squares) {
  if (!label_squares_) {
    const LabelView rows{labels_->metadata().label(), labels_->metadata().weights(),
                         labels_->rows()};
    double sum = 0, weight = 0, squares = 0;
    for (int64_t row = 0; row < rows.rows; ++row) {
      sum += rows.labels[row] * rows.Weight(row);
      weight += rows.Weight(row);
    }
    for (int64_t row = 0; row < rows.rows; ++row)
      squares += std::pow(rows.labels[row] - sum / weight, 2) * rows.Weight(row);
    label_squares_ = squares;
  }
  // Constant labels are explained fully or not at all.
  if (std::fabs(*label_squares_) < LightGBM::kZeroThreshold)
    return std::fabs(residual_squares) < LightGBM::kZeroThreshold;
  return 1 - residual_squares / *label_squares_;
}

std::vector<double> DeviceMetrics::OfQueries(const std::vector<std::string>& names,
                                             const double* scores) {
  const QueryView queries = labels_->queries();
  context_->kernels->ForEach(labels_->rows(), RankRows{queries, scores});
  std::vector<double> values;
  for (const std::string& name : names) {
    const int positions = std::stoi(name.substr(name.find('@') + 1));
    QueryScore score{queries, labels_->view().labels, query_weights_.data(), positions, {}, {}};
    if (name.rfind("ndcg", 0) == 0) {
      Buffer<double>& best =
          inverse_best_dcg_.try_emplace(positions, context_, kPurpose).first->second;
      if (!best.data()) best.Assign(labels_->InverseBestDcg(config_.label_gain, positions));
      score.label_gains = label_gains_.data();
      score.inverse_best_dcg = best.data();
    }
    const WeightedSum total = Sum(queries.count, score);
    values.push_back(total.sum / total.weight);
  }
  return values;
}

// Sums the terms in three stages of ever fewer partial sums. The last stage runs on the host.
template <class Terms>
WeightedSum DeviceMetrics::Sum(int64_t count, const Terms& terms) {
  const int64_t many = Min<int64_t>(count, 1 << 17), few = DivideUp(many, 64);
  sums_.Grow(few + many);
  WeightedSum *second = sums_.data(), *first = second + few;
  context_->kernels->ForEach(many, SumTerms<Terms>{terms, count, many, first});
  context_->kernels->ForEach(few, SumTerms<StoredSums>{{first}, many, few, second});
  WeightedSum total{};
  const std::vector<WeightedSum> sums = sums_.Read(few);
  SumTerms<StoredSums>{{sums.data()}, few, 1, &total}(0);
  return total;
}

}  // namespace lightgbm_spark
