// Operations on the share of the features that a worker of a row split sums and searches.
#pragma once

#include "kernels/search_state.h"

namespace lightgbm_spark {

// The cells of a feature whose bin of zero the workers do not send.
struct ShortFeature {
  int first_cell, cell_stride, bins, zero_bin;
};

// Runs for each such feature of each node. In a histogram that was built from rows, the bin of zero
// gets what the other bins leave over of the node's sums.
struct FillUnsentBins {
  const SearchNode* nodes;
  const ShortFeature* features;
  int count;
  Sums* histograms;
  int cells;

  PORTABLE void operator()(int64_t index) const {
    const auto [at, of_node] = Divide(index, count);
    const SearchNode& node = nodes[at];
    if (node.sibling_slot >= 0) return;
    const ShortFeature feature = features[of_node];
    Sums* own = histograms + int64_t{node.slot} * cells + feature.first_cell;
    Sums rest = node.sums;
    UNROLLED
    for (int bin = 0; bin < feature.bins; ++bin) {
      if (bin != feature.zero_bin) rest = rest - own[bin * feature.cell_stride];
    }
    own[feature.zero_bin * feature.cell_stride] = rest;
  }
};

// Runs for each entry of Search::splittable, and clears those of the features outside a range.
struct KeepFeatures {
  uint8_t* splittable;
  int features, first, end;

  PORTABLE void operator()(int64_t index) const {
    const int feature = Divide(index, features).rest;
    if (feature < first || feature >= end) splittable[index] = 0;
  }
};

}  // namespace lightgbm_spark
