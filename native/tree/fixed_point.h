// Converts one tree's gradients and Hessians to integers, which is called fixed point. Integer sums
// are exact, so a tree does not depend on the order in which threads and workers add up the rows.
#pragma once

#include <map>

#include "collective/context.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

struct FixedPoint {
  FixedGradients gradients;
  Part bag;
  int own_rows;         // The number of rows in the bag on this worker.
  int64_t row_hessian;  // The Hessian of every row in the bag, or 0 if they differ.

  // Sets the bag of quantized gradients.
  void SetBag(Part all);
};

class FixedPointConverter {
 public:
  FixedPointConverter(const ContextPtr& context, int rows);

  // Chooses factors that keep about all the bits of the floats.
  FixedPoint Exact(const Gradient* gradients, Bag bag);
  // Rounds the gradients to a few levels. `key` identifies the tree. The result is valid until the
  // next call. Its bag has only this worker's rows, since the root's exchange can sum the bags.
  FixedPoint Quantized(const Gradient* gradients, Bag bag, const Quantization& settings, Key key);

 private:
  struct Factors {
    Scale scale{1, 1};
    Scale coarse{1, 1};  // Gives the largest magnitude up to 31 bits. It is used to find the mean.
  };

  ContextPtr context_;
  int rows_;
  Span span_;
  Buffer<Totals> totals_, largest_;
  Buffer<QuantizedGradient> quantized_;
  // The latest factors of each class, which are the guess for its next tree.
  std::map<const Gradient*, Factors> guesses_;
};

}  // namespace lightgbm_spark
