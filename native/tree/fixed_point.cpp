#include "tree/fixed_point.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the gradients";

// Returns the power of two that scales `magnitude` to just below 2^bits.
float FactorFor(double magnitude, int bits) {
  if (magnitude == 0) return 1;
  return std::ldexp(1.0f, std::clamp(bits - 1 - std::ilogb(magnitude), -126, 127));
}

Gradient FiniteLargest(const Totals& totals) {
  const Gradient largest = totals.Largest();
  if (!std::isfinite(largest.g) || !std::isfinite(largest.h)) {
    throw std::runtime_error(
        "A gradient or a Hessian is not finite. Check the labels, the weights and any custom "
        "objective, or lower the learning rate.");
  }
  return largest;
}

// All rows have the largest Hessian if that is their mean.
int64_t CommonHessian(Part bag, int64_t largest) {
  const bool is_mean =
      bag.rows > 0 && bag.sums.h % bag.rows == 0 && bag.sums.h / bag.rows == largest;
  return is_mean ? largest : 0;
}

}  // namespace

void FixedPoint::SetBag(Part all) {
  bag = all;
  row_hessian = CommonHessian(all, gradients.levels);
}

FixedPointConverter::FixedPointConverter(const ContextPtr& context, int rows)
    : context_(context),
      rows_(rows),
      span_(context->communicator.SpanOf(rows)),
      totals_(context, kPurpose),
      largest_(context, kPurpose),
      quantized_(context, kPurpose) {}

// The factors follow the mean magnitude, not the largest, so that one outlier costs the other rows
// little precision. A row of mean magnitude has 26 bits, a little more than the float that it came
// from. So the histogram kernel's 32-bit cells seldom carry, and 2^36 rows stay below 2^62.
//
// Each step needs the one before: the largest magnitude sets `coarse`, the mean is summed with
// `coarse` and sets `scale`, and the gradients are summed with `scale`. The factors seldom change
// between trees, so one pass with the last ones usually does all three steps. The result does not
// depend on that guess.
FixedPoint FixedPointConverter::Exact(const Gradient* gradients, Bag bag) {
  using Sum = SumGradients::Sum;
  Factors& guess = guesses_[gradients];
  // The coarse magnitudes of all rows must add up to at most 2^62.
  const int bits = Min(31, LeadingZeros(span_.all) - 2);
  for (;;) {
    const Totals own =
        Reduce(rows_, SumGradients{gradients, bag, guess.coarse, guess.scale}, &totals_);
    const Totals all = context_->OverAllRows(own);
    const Gradient largest = FiniteLargest(all);
    const Scale coarse{FactorFor(largest.g, bits), FactorFor(largest.h, bits)};
    if (!(std::exchange(guess.coarse, coarse) == coarse)) continue;

    const int64_t count = all.sums[Sum::kRows];
    const auto factor = [&](Sum sum, float unit) {
      return FactorFor(static_cast<double>(all.sums[sum]) / unit / Max<int64_t>(count, 1), 26);
    };
    const Scale scale{factor(Sum::kMagnitudeG, coarse.g), factor(Sum::kMagnitudeH, coarse.h)};
    if (!(std::exchange(guess.scale, scale) == scale)) continue;

    const Part sums{{all.sums[Sum::kG], all.sums[Sum::kH]}, count};
    FixedPoint fixed{{gradients, nullptr, scale, 0, false},
                     sums,
                     static_cast<int>(own.sums[Sum::kRows]),
                     CommonHessian(sums, scale.Fix(largest).h)};
    // Hessians of 1 need no scaling, and then their sums never carry.
    if (fixed.row_hessian > 0 && largest.h == 1) {
      fixed.gradients.scale.h = fixed.row_hessian = 1;
      fixed.gradients.has_unit_hessians = true;
      fixed.bag.sums.h = count;
    }
    return fixed;
  }
}

FixedPoint FixedPointConverter::Quantized(const Gradient* gradients, Bag bag,
                                          const Quantization& settings, Key key) {
  using Sum = QuantizeGradients::Sum;
  quantized_.Reserve(rows_);
  largest_.AssignZeros(1);
  context_->kernels->Reduce(rows_, FindLargestGradients{gradients, bag}, largest_.data());
  Totals largest{};
  if (context_->communicator.SplitsRows())
    largest_.Assign({largest = context_->OverAllRows(largest_.Read(1)[0])});

  const RowKeys keys{KeyFor(Stream::kRounding, settings.seed).With(key.bits), span_.before};
  const Totals own = Reduce(rows_,
                            QuantizeGradients{gradients, bag, largest_.data(), settings.levels,
                                              settings.is_stochastic, keys, quantized_.data()},
                            &totals_);
  largest.Add(own);
  const Scale scale = QuantizedScale(FiniteLargest(largest), settings.levels);
  const int rows = static_cast<int>(own.sums[Sum::kRows]);
  FixedPoint fixed{{gradients, quantized_.data(), scale, settings.levels, false}, {}, rows, 0};
  fixed.SetBag({{own.sums[Sum::kG], own.sums[Sum::kH]}, rows});
  return fixed;
}

}  // namespace lightgbm_spark
