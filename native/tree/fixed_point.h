// The fixed point of one tree.
//
// It is set by the mean magnitude, not by the largest: one outlier then costs the other rows little
// precision. A row of mean magnitude has 26 bits, a little more than the float that it came from,
// so the 32-bit cells of the histogram kernel seldom carry, and 2^31 rows stay far below 2^63.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "kernels/buffer.h"

namespace lightgbm_spark {

struct FixedPoint {
  Scale scale;
  Part bag;
  int own_rows;  // Of the bag, on this worker.
};

// The power of two that takes `magnitude` to just below 2^bits.
inline float FactorFor(double magnitude, int bits) {
  if (magnitude == 0) return 1;
  return std::ldexp(1.0f, std::clamp(bits - 1 - std::ilogb(magnitude), -126, 127));
}

inline FixedPoint ChooseFixedPoint(const Device& device, const Gradient* gradients, Bag bag,
                                   int rows) {
  Kernels& kernels = *device.kernels;
  const Totals own = kernels.Reduce(rows, FindLargestGradients{gradients, bag});
  const Totals largest = device.OverAllRows(own);
  float largest_g, largest_h;
  memcpy(&largest_g, &largest.maxima[0], sizeof largest_g);
  memcpy(&largest_h, &largest.maxima[1], sizeof largest_h);
  if (!std::isfinite(largest_g) || !std::isfinite(largest_h)) {
    throw std::runtime_error(
        "A gradient or a Hessian is not finite. Check the labels, the weights and any custom "
        "objective, or lower the learning rate.");
  }
  const int count = static_cast<int>(largest.sums[0]);

  const Scale coarse{FactorFor(largest_g, 31), FactorFor(largest_h, 31)};
  const Totals magnitudes =
      device.OverAllRows(kernels.Reduce(rows, SumMagnitudes{gradients, bag, coarse}));
  const auto factor = [&](int64_t sum, float unit) {
    return FactorFor(static_cast<double>(sum) / unit / std::max(count, 1), 26);
  };
  const Scale scale{factor(magnitudes.sums[0], coarse.g), factor(magnitudes.sums[1], coarse.h)};

  const Totals sums = device.OverAllRows(kernels.Reduce(rows, SumGradients{gradients, bag, scale}));
  return {scale, {{sums.sums[0], sums.sums[1]}, count}, static_cast<int>(own.sums[0])};
}

}  // namespace lightgbm_spark
