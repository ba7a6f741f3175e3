// Bagging and GOSS on the device. A row's draw depends on the seed, the round and its index among
// the rows of all workers.
#pragma once

#include <LightGBM/config.h>

#include "boosting/gradients.h"
#include "kernels/buffer.h"

namespace lightgbm_spark {

class RowSampler {
 public:
  RowSampler(const DevicePtr& device, Span rows)
      : device_(device), rows_(rows), left_out_(device, "the bag") {}

  // GOSS also scales the gradients of the rows that it draws. Only an objective with classes lets
  // positive and negative rows be bagged apart.
  Bag Draw(const LightGBM::Config& config, int round, bool has_positives,
           const Gradients& gradients);

 private:
  Bag DrawImportant(const LightGBM::Config& config, Key key, GradientView view);

  DevicePtr device_;
  Span rows_;
  Buffer<uint8_t> left_out_;
};

}  // namespace lightgbm_spark
