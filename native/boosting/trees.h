// Between the learner's trees and LightGBM's.
#pragma once

#include <LightGBM/dataset.h>
#include <LightGBM/tree.h>

#include <memory>

#include "kernels/buffer.h"
#include "tree/node.h"

namespace lightgbm_spark {

std::unique_ptr<LightGBM::Tree> ToLightGBM(const GrownTree& grown, const Layout& layout,
                                           const LightGBM::Dataset& dataset, double min_gain);

// A tree of two leaves or more, as the device walks it.
class DeviceTree {
 public:
  DeviceTree(const DevicePtr& device, const Layout& layout);

  void Assign(const LightGBM::Tree& tree);
  TreeWalk Walk(BinView bins) const { return {bins, nodes_.data(), bitsets_.data()}; }
  const double* leaf_values() const { return leaf_values_.data(); }

 private:
  const Layout& layout_;
  Buffer<TreeNode> nodes_;
  Buffer<uint32_t> bitsets_;
  Buffer<double> leaf_values_;
};

}  // namespace lightgbm_spark
