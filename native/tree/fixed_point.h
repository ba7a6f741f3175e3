// Chooses the fixed point of one tree: the factors by which its gradients and Hessians are
// multiplied before they are rounded to 64-bit integers. Integer sums are exact, so a tree does not
// depend on the order in which threads and workers add up the rows.
//
// The factors follow the mean magnitude, not the largest, so that one outlier costs the other rows
// little precision. A row of mean magnitude has 26 bits, a little more than the float that it came
// from. So the histogram kernel's 32-bit cells seldom carry, and 2^31 rows stay far below 2^63.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "collective/context.h"

namespace lightgbm_spark {

struct FixedPoint {
  Scale scale{1, 1};
  Scale coarse{1, 1};  // Gives the largest magnitude 31 bits. It is used to find the mean.
  Part bag{};
  int own_rows = 0;  // The number of rows in the bag on this worker.
};

// Returns the power of two that scales `magnitude` to just below 2^bits.
inline float FactorFor(double magnitude, int bits) {
  if (magnitude == 0) return 1;
  return std::ldexp(1.0f, std::clamp(bits - 1 - std::ilogb(magnitude), -126, 127));
}

// Each step needs the one before: the largest magnitude sets `coarse`, the mean is summed with
// `coarse` and sets `scale`, and the gradients are summed with `scale`. The factors seldom change
// between trees, so one pass with those of `guess` usually does all three steps. The result does
// not depend on the guess.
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
