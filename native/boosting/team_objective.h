// LightGBM's objective, with all that it derives from its own rows derived from those of all
// workers, and to the same bits for any number of workers and threads.
#pragma once

#include <LightGBM/objective_function.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "team/quantiles.h"

namespace lightgbm_spark {

class TeamObjective final : public LightGBM::ObjectiveFunction {
 public:
  using Residual = std::function<double(const float* labels, int row)>;

  TeamObjective(const Team& team, const LightGBM::Config& config) : team_(team), config_(config) {}

  void Init(const LightGBM::Metadata& metadata, int rows) override;
  double BoostFromScore(int k) const override;
  int NumPositiveData() const override { return positives_; }

  // For objectives such as L1: a quantile of each leaf's residuals. A row's leaf may be -1.
  std::vector<double> LeafQuantiles(const std::vector<int>& leaf_of_row, int leaves,
                                    const Residual& residual) const;

  void GetGradients(const double* scores, float* g, float* h) const override {
    own_->GetGradients(scores, g, h);
  }
  void ConvertOutput(const double* in, double* out) const override { own_->ConvertOutput(in, out); }
  const char* GetName() const override { return own_->GetName(); }
  std::string ToString() const override { return own_->ToString(); }
  bool IsConstantHessian() const override { return own_->IsConstantHessian(); }
  bool IsRenewTreeOutput() const override { return own_->IsRenewTreeOutput(); }
  bool ClassNeedTrain(int k) const override { return own_->ClassNeedTrain(k); }
  bool SkipEmptyClass() const override { return !hides_classes && own_->SkipEmptyClass(); }
  int NumModelPerIteration() const override {
    return hides_classes ? 0 : own_->NumModelPerIteration();
  }
  int NumPredictOneRow() const override { return own_->NumPredictOneRow(); }
  bool NeedAccuratePrediction() const override { return own_->NeedAccuratePrediction(); }

  // While this holds, LightGBM sizes its arrays for no class at all.
  bool hides_classes = false;

 private:
  template <class Target>
  double Mean(Target target) const;
  float QuantileWeight(int row) const;
  QuantileRule ChooseQuantileRule() const;

  Team team_;
  LightGBM::Config config_;
  std::unique_ptr<LightGBM::ObjectiveFunction> own_;
  int rows_ = 0, positives_ = 0;
  const float *labels_ = nullptr, *weights_ = nullptr;
  std::vector<float> roots_;  // Of the labels, under reg_sqrt.
  bool is_relative_ = false;
  QuantileRule quantile_{};
};

}  // namespace lightgbm_spark
