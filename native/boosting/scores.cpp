#include "boosting/scores.h"

#include <stdexcept>
#include <utility>

namespace lightgbm_spark {

DeviceScores::DeviceScores(const DevicePtr& device, std::shared_ptr<const Layout> layout,
                           const LightGBM::Dataset& dataset, int classes,
                           const LightGBM::ScoreUpdater& host)
    : ScoreUpdater(&dataset, classes),
      device_(device),
      layout_(std::move(layout)),
      rows_(device, dataset, *layout_),
      scores_(device, "the scores", score_.size()),
      tree_(device, *layout_) {
  scores_.Write(0, host.score(), score_.size());
  if (device->team.SplitsColumns()) router_.emplace(device, bins());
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
  device_->kernels->ForEach(num_data_, AddTreeToScores{walk, tree_.leaf_values(), Changing(k)});
}

void DeviceScores::AddScore(const LightGBM::Tree*, const int*, int, int) {
  throw std::logic_error("LightGBM is told of no bag, so it has no rows to score apart.");
}

const double* DeviceScores::Fetch() const {
  // The C API lets several threads read metrics at once.
  const std::lock_guard<std::mutex> lock(fetching_);
  if (!is_fetched_) scores_.ReadInto(const_cast<double*>(score_.data()), score_.size());
  is_fetched_ = true;
  return score_.data();
}

double* DeviceScores::Changing(int k) {
  is_fetched_ = false;
  return scores_.data() + int64_t{k} * num_data_;
}

void DeviceScores::Rescale(int k, double factor, double offset) {
  device_->kernels->ForEach(num_data_, RescaleScores{Changing(k), factor, offset});
}

}  // namespace lightgbm_spark
