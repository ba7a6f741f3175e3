#include "boosting/scores.h"

#include <stdexcept>
#include <utility>

namespace lightgbm_spark {

DeviceScores::DeviceScores(BinStore* store, const LightGBM::Dataset& dataset, int classes,
                           LightGBM::ScoreUpdater* host, std::shared_ptr<DeviceLabels> labels)
    : ScoreUpdater(&dataset, host->has_init_score() ? classes : 0),
      context_(store->context()),
      layout_(store->layout()),
      rows_(store->RowsOf(dataset)),
      scores_(context_, "the scores", static_cast<size_t>(num_data_) * classes),
      tree_(context_, *layout_),
      labels_(std::move(labels)) {
  score_ = std::move(host->*&DeviceScores::score_);
  if (score_.empty()) context_->kernels->Zero(scores_.data(), scores_.capacity() * sizeof(double));
  scores_.Write(0, score_.data(), score_.size());
  // LightGBM keeps the array's address from before a Fetch, so the array must never be reallocated.
  score_.reserve(scores_.capacity());
  if (context_->communicator.SplitsColumns()) router_.emplace(context_, *rows_);
}

TreeWalk DeviceScores::Walk(const LightGBM::Tree& tree) {
  tree_.Assign(tree);
  if (router_ && routed_ != &tree) {
    tree_.Route(router());
    routed_ = nullptr;
  }
  return tree_.Walk(bins(), router_ ? router_->places() : nullptr);
}

void DeviceScores::AddScore(const LightGBM::Tree* tree, int k) {
  if (tree->num_leaves() == 1) return AddScore(tree->LeafOutput(0), k);
  const TreeWalk walk = Walk(*tree);
  context_->kernels->ForEach(num_data_,
                             AddTreeToScores{walk, tree_.leaf_values(), MutableScores(k)});
}

void DeviceScores::AddScore(const LightGBM::Tree*, const int*, int, int) {
  throw std::logic_error("LightGBM is told of no bag, so it has no rows to score apart.");
}

const double* DeviceScores::Fetch() const {
  // The C API lets several threads read metrics at once.
  const std::lock_guard<std::mutex> lock(fetching_);
  auto& on_host = const_cast<DeviceScores*>(this)->score_;
  on_host.resize(scores_.capacity());
  if (!is_fetched_) scores_.ReadInto(on_host.data(), on_host.size());
  is_fetched_ = true;
  return score_.data();
}

std::vector<double> DeviceScores::OfRows(const std::vector<int>& rows) const {
  const int classes = static_cast<int>(scores_.capacity() / num_data_);
  const Buffer<int> selected(context_, "the scores", rows);
  const Buffer<double> found(context_, "the scores", rows.size() * classes);
  context_->kernels->ForEach(found.capacity(), GatherScores{scores_.data(), num_data_, classes,
                                                            selected.data(), found.data()});
  return found.Read(found.capacity());
}

std::optional<std::vector<double>> DeviceScores::Measure(const std::vector<std::string>& names,
                                                         const LightGBM::Config& config,
                                                         std::optional<Link> link) const {
  const std::lock_guard<std::mutex> lock(fetching_);
  if (!metrics_ || metrics_->version() != labels_->version())
    metrics_.emplace(context_, labels_.get(), config);
  return metrics_->Of(names, scores_.data(), link);
}

double* DeviceScores::MutableScores(int k) {
  is_fetched_ = false;
  return scores_.data() + int64_t{k} * num_data_;
}

void DeviceScores::Rescale(int k, double factor, double offset) {
  context_->kernels->ForEach(num_data_, RescaleScores{MutableScores(k), factor, offset});
}

}  // namespace lightgbm_spark
