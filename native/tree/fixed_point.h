// The fixed point of one tree.
//
// It is set by the mean magnitude, not by the largest: one outlier then costs the other rows little
// precision. A row of mean magnitude has 26 bits, a little more than the float that it came from,
// so the 32-bit cells of the histogram kernel seldom carry, and 2^31 rows stay far below 2^63.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "collective/context.h"

namespace lightgbm_spark {

struct FixedPoint {
  Scale scale{1, 1};
  Scale coarse{1, 1};  // The largest row has 31 bits in it, which is how the mean is found.
  Part bag{};
  int own_rows = 0;  // Of the bag, on this worker.
};

// The power of two that takes `magnitude` to just below 2^bits.
inline float FactorFor(double magnitude, int bits) {
  if (magnitude == 0) return 1;
  return std::ldexp(1.0f, std::clamp(bits - 1 - std::ilogb(magnitude), -126, 127));
}

// The largest row sets `coarse`, which gives the mean, which sets `scale`, which gives the sums.
// Both seldom change from one tree to the next, so a single pass with those of `guess` mostly does
// for all three. The result does not depend on the guess.
inline FixedPoint ChooseFixedPoint(const Context& context, const Gradient* gradients, Bag bag,
                                   int rows, FixedPoint guess) {
  using Sum = SumGradients::Sum;
  for (;;) {
    const Totals own =
        context.kernels->Reduce(rows, SumGradients{gradients, bag, guess.coarse, guess.scale});
    const Totals all = context.OverAllRows(own);
    float largest[2];
    memcpy(largest, all.maxima, sizeof largest);
    if (!std::isfinite(largest[0]) || !std::isfinite(largest[1])) {
      throw std::runtime_error(
          "A gradient or a Hessian is not finite. Check the labels, the weights and any custom "
          "objective, or lower the learning rate.");
    }
    const Scale coarse{FactorFor(largest[0], 31), FactorFor(largest[1], 31)};
    if (!(std::exchange(guess.coarse, coarse) == coarse)) continue;

    const int count = static_cast<int>(all.sums[Sum::kRows]);
    const auto factor = [&](Sum sum, float unit) {
      return FactorFor(static_cast<double>(all.sums[sum]) / unit / std::max(count, 1), 26);
    };
    const Scale scale{factor(Sum::kMagnitudeG, coarse.g), factor(Sum::kMagnitudeH, coarse.h)};
    if (!(std::exchange(guess.scale, scale) == scale)) continue;
    return {scale,
            coarse,
            {{all.sums[Sum::kG], all.sums[Sum::kH]}, count},
            static_cast<int>(own.sums[Sum::kRows])};
  }
}

}  // namespace lightgbm_spark
