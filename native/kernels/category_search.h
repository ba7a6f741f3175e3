// The best set of categories of one feature. Bin 0 holds NaN and rare values, and is never in it.
#pragma once

#include "kernels/search_state.h"

namespace lightgbm_spark {

// The key of a category with too few rows to be sorted.
constexpr double kUnsorted = DBL_MAX;

// The bin of one categorical feature in one node that the thread of this index works on.
struct Category {
  int node;
  const Feature& feature;
  int bin;
};

PORTABLE Category CategoryAt(const Search& search, int64_t index) {
  const int category = static_cast<int>(index % search.category_count);
  const Feature& feature = search.features[search.feature_of_category[category]];
  return {static_cast<int>(index / search.category_count), feature,
          category - feature.first_category};
}

// For each bin of each categorical feature of each node: the statistic by which it is sorted.
struct KeyCategories {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const auto [node, feature, bin] = CategoryAt(search, index);
    const NodeMath math = search.Math(node);
    const Sums sums = search.Histogram(search.nodes[node].slot)[feature.Cell(bin)];
    const double smooth = search.settings.cat_smooth;
    const bool is_sorted = bin > 0 && math.Estimate(sums).rows >= smooth;
    // Without smoothing an empty bin is sorted too, and its key must not be 0 / 0.
    const double key = sums.g == 0 ? 0 : math.G(sums) / Max(math.H(sums) + smooth, kEpsilon);
    search.category_keys[index] = is_sorted ? key : kUnsorted;
  }
};

// A split takes categories from one end of their order, so only the ends are sorted: each bin
// counts those on either side of it, and most can soon tell that they are at neither end.
struct RankCategories {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const auto [node, feature, bin] = CategoryAt(search, index);
    const double* keys = search.category_keys + index - bin;
    const double key = keys[bin];
    if (key == kUnsorted || search.IsOneHot(feature)) return;

    // Outwards, so that equal keys, which the bins' order separates, end the count early too.
    const int most = search.settings.most_categories, reach = Max(bin, feature.bins - 1 - bin);
    int lower = 0, higher = 0;
    for (int first = 1; first <= reach && (lower < most || higher < most); first += kBatch) {
      for (int step = first; step < first + kBatch; ++step) {
        const double earlier = bin - step >= 0 ? keys[bin - step] : kUnsorted;
        const double later = bin + step < feature.bins ? keys[bin + step] : kUnsorted;
        lower += (earlier <= key) + (later < key);
        higher += (earlier > key && earlier != kUnsorted) + (later >= key && later != kUnsorted);
      }
    }
    if (lower < most) search.Ends(node, feature, false)[lower] = bin;
    if (higher < most) search.Ends(node, feature, true)[higher] = bin;
  }

  // Loads that are in flight together.
  static constexpr int kBatch = 8;
};

// One category against the rest. The candidate's category is left as the first of the low end.
PORTABLE Candidate BestOneHot(const Search& search, int node, int at) {
  const Feature& feature = search.features[at];
  const NodeMath math = search.Math(node);
  const Sums* histogram = search.Histogram(search.nodes[node].slot);
  const double hurdle = math.Hurdle(true);
  const int drawn =
      search.settings.extra_trees ? 1 + search.Drawn(node, feature, feature.bins - 1) : -1;
  Candidate best{};
  for (int bin = 1; bin < feature.bins; ++bin) {
    const Part left = math.Estimate(histogram[feature.Cell(bin)]);
    if (drawn >= 0 && bin != drawn) continue;
    if (!math.IsLargeEnough(left) || !math.IsLargeEnough(math.Rest(left))) continue;
    const double gain = math.Gain(left, search.settings.l2, 0);
    if (gain <= hurdle || gain <= best.gain) continue;
    best = {left, gain, at, 1, false};
    search.Ends(node, feature, false)[0] = bin;
  }
  return best;
}

// Many categories against many.
PORTABLE Candidate BestCategorySet(const Search& search, int node, int at) {
  const Feature& feature = search.features[at];
  const SplitSettings& settings = search.settings;
  const NodeMath math = search.Math(node);
  const Sums* histogram = search.Histogram(search.nodes[node].slot);
  const double hurdle = math.Hurdle(true);

  // Up to half of the sorted categories, which need only be counted as far as that matters.
  const double* keys =
      search.category_keys + int64_t{node} * search.category_count + feature.first_category;
  int sorted = 0;
  for (int bin = 0; bin < feature.bins && sorted < 2 * settings.most_categories; ++bin) {
    sorted += keys[bin] != kUnsorted;
  }
  const int most = (sorted + 1) / 2;
  const int drawn = settings.extra_trees ? search.Drawn(node, feature, most - 1) : -1;

  Candidate best{};
  for (int high = 0; high < 2; ++high) {
    const int* bins = search.Ends(node, feature, high);
    Part left{};
    int rows_in_group = 0;
    for (int taken = 0; taken < most; ++taken) {
      const Part part = math.Estimate(histogram[feature.Cell(bins[taken])]);
      left = left + part;
      rows_in_group += part.rows;
      if (!math.IsLargeEnough(left)) continue;
      const Part right = math.Rest(left);
      if (!math.IsLargeEnough(right) || right.rows < settings.min_group_rows) break;
      if (rows_in_group < settings.min_group_rows) continue;
      rows_in_group = 0;
      if (drawn >= 0 && taken != drawn) continue;
      const double gain = math.Gain(left, settings.l2 + settings.cat_l2, 0);
      if (gain > hurdle && gain > best.gain) best = {left, gain, at, taken + 1, high == 1};
    }
  }
  return best;
}

}  // namespace lightgbm_spark
