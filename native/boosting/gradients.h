// The gradients of all rows and classes, on the device.
#pragma once

#include <LightGBM/config.h>
#include <LightGBM/dataset.h>

#include <functional>
#include <string>

#include "kernels/buffer.h"

namespace lightgbm_spark {

class Gradients {
 public:
  Gradients(DevicePtr device, const LightGBM::Dataset& dataset, int classes);

  GradientView view() const { return {gradients_.data(), rows_, classes_}; }
  const float* labels() const { return labels_.data(); }

  // Picks the kernels of the configured objective, if it has any.
  void Configure(const LightGBM::Config& config);
  bool HasKernels() const { return static_cast<bool>(compute_); }
  void Compute(const double* scores);

  // Takes gradients that LightGBM's host code or the user has computed.
  void Upload(const float* g, const float* h);

 private:
  void ConfigureLogistic(const LightGBM::Config& config);
  void ConfigureLambdarank(const LightGBM::Config& config);

  DevicePtr device_;
  const LightGBM::Metadata& metadata_;
  int rows_, classes_;
  Buffer<Gradient> gradients_;
  Buffer<float> labels_, weights_;
  std::function<void(Kernels&, const Targets&)> compute_;
};

}  // namespace lightgbm_spark
