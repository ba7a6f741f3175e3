// LightGBM's GBDT, DART or RF with its scores, gradients and bags on the device. The base class
// still decides what a round does; only the parts that it does it with are exchanged.
#pragma once

#include <LightGBM/sample_strategy.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "boosting/rf.hpp"
#include "boosting/trainer.h"

namespace lightgbm_spark {

// Tells LightGBM that every row is in the bag, and us when the gradients are ready for a draw.
class BagHook final : public LightGBM::SampleStrategy {
 public:
  BagHook(int rows, std::function<void()> draw) : draw_(std::move(draw)) {
    bag_data_cnt_ = rows;
    is_use_subset_ = false;
  }

  void Bagging(int, LightGBM::TreeLearner*, float*, float*) override { draw_(); }
  void ResetSampleConfig(const LightGBM::Config*, bool) override {}
  bool IsHessianChange() const override { return false; }

 private:
  std::function<void()> draw_;
};

// Gives a variable another value until the end of the scope.
template <class T>
class Exchanged {
 public:
  Exchanged(T* variable, T value) : variable_(variable), before_(std::exchange(*variable, value)) {}
  Exchanged(const Exchanged&) = delete;
  ~Exchanged() { *variable_ = before_; }

 private:
  T* variable_;
  T before_;
};

template <class Base>
class DeviceBoosting final : public Base {
  using Metrics = std::vector<const LightGBM::Metric*>;
  // A random forest fits every tree to the gradients of its initial score, computed once.
  static constexpr bool kIsForest = std::is_same_v<Base, LightGBM::RF>;

 public:
  void Init(const LightGBM::Config* config, const LightGBM::Dataset* dataset,
            const LightGBM::ObjectiveFunction* objective, const Metrics& metrics) override {
    Base::Init(config, dataset, objective, metrics);
    this->train_score_updater_ = trainer().MoveToDevice(*dataset, *this->train_score_updater_);
    trainer().Attach(scores());
    this->data_sample_strategy_ = std::make_unique<BagHook>(this->num_data_, [this] {
      const auto* objective = this->objective_function_;
      trainer().StartRound(this->num_init_iteration_ + rounds_,
                           objective && objective->NumPositiveData() > 0, host_gradients_);
    });
  }

  void AddValidDataset(const LightGBM::Dataset* dataset, const Metrics& metrics) override {
    Base::AddValidDataset(dataset, metrics);
    auto& added = this->valid_score_updater_.back();
    added = trainer().MoveToDevice(*dataset, *added);
  }

  bool TrainOneIter(const float* gradients, const float* hessians) override {
    const bool is_custom = gradients && hessians;
    host_gradients_ = is_custom ? gradients : this->gradients_.data();
    if (is_custom) {
      trainer().gradients().Upload(gradients, hessians);
    } else if (kIsForest) {
      trainer().gradients().Upload(this->gradients_.data(), this->hessians_.data());
    }
    const Exchanged<bool> in_round(&scores().is_in_round, true);
    const bool is_finished = Base::TrainOneIter(gradients, hessians);
    // Not LightGBM's iteration, which stands still after a draw of features that cannot split.
    ++rounds_;
    exact_objective_.reset();
    return is_finished;
  }

  void RollbackOneIter() override {
    if (this->iter_ > 0) --rounds_;
    Base::RollbackOneIter();
  }

  void ResetTrainingData(const LightGBM::Dataset* dataset,
                         const LightGBM::ObjectiveFunction* objective,
                         const Metrics& metrics) override {
    if (dataset != this->train_data_) Refuse("a change of the training Dataset");
    Base::ResetTrainingData(dataset, objective, metrics);
  }

  void RefitTree(const int*, size_t, size_t) override { Refuse("refit"); }

 protected:
  void Boosting() override {
    if (kIsForest || !this->objective_function_) return Base::Boosting();
    // DART drops its trees when it is asked for the scores.
    int64_t count;
    this->GetTrainingScore(&count);
    Gradients& gradients = trainer().gradients();
    if (gradients.HasKernels()) return gradients.Compute(scores().on_device());
    scores().Fetch();
    Base::Boosting();
    gradients.Upload(this->gradients_.data(), this->hessians_.data());
  }

  // Unless an objective was made with `deterministic`, its mean depends on the number of threads.
  double BoostFromAverage(int k, bool adds_to_scores) override {
    if (!this->models_.empty() || !this->objective_function_) return 0;
    if (!exact_objective_) {
      LightGBM::Config config = *this->config_;
      config.deterministic = true;
      exact_objective_.reset(
          LightGBM::ObjectiveFunction::CreateObjectiveFunction(config.objective, config));
      exact_objective_->Init(this->train_data_->metadata(), this->num_data_);
    }
    const Exchanged<const LightGBM::ObjectiveFunction*> exact(&this->objective_function_,
                                                              exact_objective_.get());
    return Base::BoostFromAverage(k, adds_to_scores);
  }

 private:
  [[noreturn]] static void Refuse(const std::string& what) {
    throw std::invalid_argument("The CUDA Tree Learner does not support " + what +
                                ". Set device_type=cpu.");
  }

  Trainer& trainer() { return static_cast<Trainer&>(*this->tree_learner_); }
  DeviceScores& scores() { return static_cast<DeviceScores&>(*this->train_score_updater_); }

  int rounds_ = 0;
  const float* host_gradients_ = nullptr;
  std::unique_ptr<LightGBM::ObjectiveFunction> exact_objective_;
};

}  // namespace lightgbm_spark
