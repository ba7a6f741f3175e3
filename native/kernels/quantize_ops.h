// Operations for `use_quantized_grad`, which grows a tree on gradients rounded to a few levels.
#pragma once

#include "kernels/row_ops.h"

namespace lightgbm_spark {

// As in LightGBM, the largest Hessian becomes `levels`, and the largest gradient half of that.
PORTABLE Scale QuantizedScale(Gradient largest, int levels) {
  constexpr float kTiny = 1e-30f;
  return {levels / 2 / Max(largest.g, kTiny), levels / Max(largest.h, kTiny)};
}

// Finds the largest magnitudes of a gradient and of a Hessian in the bag.
struct FindLargestGradients {
  const Gradient* gradients;
  Bag bag;

  PORTABLE Totals operator()(int64_t row) const {
    if (!bag.Has(row)) return {};
    const Gradient own = gradients[row];
    return {{}, {MagnitudeBits(own.g), MagnitudeBits(own.h)}};
  }
};

// Rounds the gradients of the bag, and adds up the results. It also passes on the largest
// magnitudes, so that the host reads everything at once.
struct QuantizeGradients {
  enum Sum { kRows, kG, kH };

  const Gradient* gradients;
  Bag bag;
  const Totals* largest;
  int levels;
  bool is_stochastic;
  RowKeys keys;
  QuantizedGradient* quantized;

  PORTABLE Totals operator()(int64_t row) const {
    if (!bag.Has(row)) return {};
    const Gradient own = gradients[row];
    const Gradient most = largest->Largest();
    const Scale scale = QuantizedScale(most, levels);
    const uint64_t random = keys.Of(row).bits;
    // Stochastic rounding goes up with a probability equal to the fraction, which keeps the mean.
    const auto rounded = [&](float size, float factor, float limit, int top, uint32_t draw) {
      if (!(size > 0)) return 0;
      const float push = is_stochastic ? static_cast<float>(draw >> 16) * 0x1p-16f : 0.5f;
      return size < limit ? Min(static_cast<int>(size * factor + push), top) : top;
    };
    const int size = rounded(fabsf(own.g), scale.g, most.g, levels / 2, random);
    const int g = own.g < 0 ? -size : size;
    const int h = rounded(own.h, scale.h, most.h, levels, random >> 32);
    quantized[row] = {static_cast<int8_t>(g), static_cast<uint8_t>(h)};
    return {{1, g, h}, {MagnitudeBits(own.g), MagnitudeBits(own.h)}};
  }
};

// Adds up the unrounded gradients of each leaf, with a block for each tile of a leaf's rows.
struct SumLeafGradients {
  struct Tile {
    const int* rows;
    int count, leaf;
  };
  struct Scratch {
    Sums sums[kBlockThreads];
  };

  const Gradient* gradients;
  Scale scale;
  const Tile* tiles;
  Sums* leaves;

  PORTABLE void operator()(int64_t block, Scratch& scratch) const {
    const Tile tile = tiles[block];
    const Sums sums = Summed(tile.count, scratch.sums,
                             [&](int at) { return scale.Fix(gradients[tile.rows[at]]); });
    InStep(1, [&](int) {
      AtomicAdd(&leaves[tile.leaf].g, sums.g);
      AtomicAdd(&leaves[tile.leaf].h, sums.h);
    });
  }
};

}  // namespace lightgbm_spark
