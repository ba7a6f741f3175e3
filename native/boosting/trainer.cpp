#include "boosting/trainer.h"

#include <LightGBM/utils/openmp_wrapper.h>

#include <algorithm>
#include <utility>

#include "boosting/settings.h"

namespace lightgbm_spark {

void Trainer::Init(const LightGBM::Dataset* dataset, bool) {
  RefuseUnsupported(config_, *dataset);
  if (dataset->num_feature_groups() < dataset->num_features()) {
    LightGBM::Log::Warning(
        "Features were bundled, which loses cells where they conflict. Set enable_bundle=false to "
        "keep all.");
  }
  dataset_ = dataset;
  layout_ = std::make_shared<Layout>(LayoutOf(*dataset));
  device_ = std::make_shared<Device>();
  device_->kernels = OpenKernels(std::max(config_.gpu_device_id, 0));
  gradients_.emplace(device_, *dataset, config_.num_class);
  sampler_.emplace(device_);
  renewed_tree_.emplace(device_, *layout_);
  leaves_.emplace(device_, "the leaves of the rows");
}

std::unique_ptr<DeviceScores> Trainer::MoveToDevice(const LightGBM::Dataset& dataset,
                                                    const LightGBM::ScoreUpdater& host) const {
  return std::make_unique<DeviceScores>(device_, layout_, dataset, config_.num_class, host);
}

void Trainer::Attach(const DeviceScores& training_scores) {
  scores_ = &training_scores;
  gradients_->Configure(config_);
}

void Trainer::ResetConfig(const LightGBM::Config* config) {
  RefuseUnsupported(*config, *dataset_);
  if (config->device_type != config_.device_type ||
      config->gpu_device_id != config_.gpu_device_id) {
    throw std::invalid_argument("device_type and gpu_device_id cannot change during training.");
  }
  // A schedule changes the learning rate in every round, and nothing here is built from it.
  config_.learning_rate = config->learning_rate;
  if (config_.ToString() != config->ToString()) grower_.reset();
  config_ = *config;
  // Only then: LightGBM's objective, which the model names, keeps the parameters that made it.
  if (std::exchange(has_new_objective_, false)) gradients_->Configure(config_);
}

void Trainer::StartRound(int round, bool has_positives, const float* host_gradients) {
  round_ = round;
  host_gradients_ = host_gradients;
  bag_ = sampler_->Draw(config_, round, has_positives, *gradients_);
}

LightGBM::Tree* Trainer::Train(const float* host_gradients, const float*, bool) {
  if (layout_->features.empty()) return new LightGBM::Tree(2, false, false);
  // Its pool is sized by the memory that is free, so it is made last.
  if (!grower_) grower_.emplace(device_, *layout_, scores_->bins(), TreeSettingsOf(config_));
  const int64_t offset = host_gradients - host_gradients_;
  const Key key = Key{}.With(round_).With(offset / dataset_->num_data());
  const GrownTree grown = grower_->Grow(gradients_->view().gradients + offset, bag_, key);
  return ToLightGBM(grown, *layout_, *dataset_, config_.min_gain_to_split).release();
}

// Objectives such as L1 set each leaf to a quantile of its residuals, in LightGBM's host code.
void Trainer::RenewTreeOutput(LightGBM::Tree* tree, const LightGBM::ObjectiveFunction* objective,
                              Residual residual, int, const int*, int, const double*) const {
  if (!objective || !objective->IsRenewTreeOutput()) return;
  const int rows = dataset_->num_data();
  leaves_->Reserve(rows);
  renewed_tree_->Assign(*tree);
  device_->kernels->ForEach(
      rows, FindLeaves{renewed_tree_->Walk(scores_->bins()), bag_, leaves_->data()});
  const std::vector<int> leaves = leaves_->Read(rows);
  std::vector<std::vector<int>> members(tree->num_leaves());
  for (int row = 0; row < rows; ++row) {
    if (leaves[row] >= 0) members[leaves[row]].push_back(row);
  }
  scores_->Fetch();
#pragma omp parallel for num_threads(OMP_NUM_THREADS()) schedule(dynamic)
  for (int leaf = 0; leaf < tree->num_leaves(); ++leaf) {
    const int count = static_cast<int>(members[leaf].size());
    tree->SetLeafOutput(leaf, objective->RenewTreeOutput(tree->LeafOutput(leaf), residual,
                                                         members[leaf].data(), nullptr, count));
  }
}

}  // namespace lightgbm_spark
