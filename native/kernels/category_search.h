// Finds the best split of a categorical feature, which is a set of categories that go left. Bin 0
// holds NaN and rare values, and is never in that set.
#pragma once

#include "kernels/search_state.h"

namespace lightgbm_spark {

// The key of a category with too few rows to be sorted.
constexpr uint64_t kUnsorted = 0;

// The node, categorical feature and bin that one thread works on.
struct Category {
  int node, at;
  const Feature& feature;
  int bin;
};

PORTABLE Category CategoryAt(const Search& search, int64_t index) {
  const auto [node, category] = Divide(index, search.category_count);
  const int at = search.feature_of_category[category];
  return {node, at, search.features[at], category - search.features[at].first_category};
}

// A split takes up to `max_categories` categories from one end of their order by gradient over
// Hessian, so the next three steps sort only the two ends. The bins are dealt round-robin into
// `max_categories` stripes. If every stripe has a lower key than some bin, that bin cannot be at
// the low end, and likewise for the high end. This rules out nearly all bins.

// Computes the sort key of each categorical bin of each node, after any histogram subtraction. It
// also records each stripe's highest key, and its lowest with the bits inverted for AtomicMax.
struct KeyCategories {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const auto [node, at, feature, bin] = CategoryAt(search, index);
    if (!search.IsTried(node, at)) return;
    const int sibling = search.nodes[node].sibling_slot;
    Sums& cell = search.Histogram(search.nodes[node].slot)[feature.Cell(bin)];
    if (sibling >= 0) cell = cell - search.Histogram(sibling)[feature.Cell(bin)];
    const uint64_t key = search.category_keys[index] = bin > 0 ? KeyOf(node, cell) : kUnsorted;
    if (key == kUnsorted) return;
    const int stripe = bin % search.settings.max_categories;
    AtomicMax(search.StripeEnds(node, feature, false) + stripe, ~key);
    AtomicMax(search.StripeEnds(node, feature, true) + stripe, key);
  }

  PORTABLE uint64_t KeyOf(int node, Sums sums) const {
    const double smooth = search.settings.cat_smooth;
    if (sums.h == 0 && smooth > 0) return kUnsorted;  // Most bins of a deep node are empty.
    const NodeMath math = search.Math(node);
    if (math.Estimate(sums).rows < smooth) return kUnsorted;
    // Without smoothing an empty bin is sorted too, and its key must not be 0 / 0.
    return OrderedBits(sums.g == 0 ? 0 : math.G(sums) / Max(math.H(sums) + smooth, kEpsilon));
  }
};

// Adds each categorical bin of each node to its feature's shortlist if the bin may be at an end.
struct ShortlistCategories {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const auto [node, at, feature, bin] = CategoryAt(search, index);
    const uint64_t key = search.IsTried(node, at) ? search.category_keys[index] : kUnsorted;
    if (key == kUnsorted || search.IsOneHot(feature)) return;
    const uint64_t *lowest = search.StripeEnds(node, feature, false),
                   *highest = search.StripeEnds(node, feature, true);
    bool may_be_at_an_end = false;
    UNROLLED
    for (int stripe = 0; stripe < search.settings.max_categories; ++stripe)
      may_be_at_an_end |= (lowest[stripe] <= ~key) | (highest[stripe] <= key);
    if (!may_be_at_an_end) return;
    const int64_t place =
        AtomicAdd(search.shortlist_lengths + search.CategoricalAt(node, feature), 1);
    search.shortlists[search.FirstCategory(node, feature) + place] = bin;
  }
};

// Ranks the shortlisted bins by counting those with lower keys, and stores both ends in order. It
// runs kThreads threads for each categorical feature of each node. Ties go by bin number.
struct RankCategories {
  Search search;

  static constexpr int kThreads = 256;

  PORTABLE void operator()(int64_t index) const {
    const auto [node, category_index] = Divide(index / kThreads, search.categorical_count);
    const Feature& feature = search.features[search.categorical_features[category_index]];
    const int length = static_cast<int>(search.shortlist_lengths[index / kThreads]);
    const int* bins = search.shortlists + search.FirstCategory(node, feature);
    const uint64_t* keys = search.category_keys + search.FirstCategory(node, feature);
    const int most = search.settings.max_categories;
    for (int own = static_cast<int>(index % kThreads); own < length; own += kThreads) {
      const int bin = bins[own];
      const uint64_t key = keys[bin];
      int lower = 0, seen = 0;
      for (; seen < length && (lower < most || seen - lower <= most); seen += kBatch) {
        FULLY_UNROLLED
        for (int n = 0; n < kBatch; ++n) {
          const int other = seen + n < length ? bins[seen + n] : bin;
          lower += keys[other] < key || (keys[other] == key && other < bin);
        }
      }
      if (seen < length) continue;
      const int higher = length - 1 - lower;
      if (lower < most) search.Ends(node, feature, false)[lower] = bin;
      if (higher < most) search.Ends(node, feature, true)[higher] = bin;
    }
  }

  // The number of loads that are in flight together.
  static constexpr int kBatch = 8;
};

// Finds the best split of one category against the rest, and stores that category as the first
// entry of the low end.
PORTABLE Candidate BestOneHot(const Search& search, int node, int at) {
  const Feature& feature = search.features[at];
  const NodeMath math = search.Math(node);
  const Sums* histogram = search.Histogram(search.nodes[node].slot);
  const double min_gain_shift = math.MinGainShift(true);
  const int drawn =
      search.settings.extra_trees ? 1 + search.Drawn(node, feature, feature.bins - 1) : -1;
  Candidate best{};
  for (int bin = 1; bin < feature.bins; ++bin) {
    const Part left = math.Estimate(histogram[feature.Cell(bin)]);
    if (drawn >= 0 && bin != drawn) continue;
    if (!math.IsLargeEnough(left) || !math.IsLargeEnough(math.Rest(left))) continue;
    const double gain = math.Gain(left, search.settings.l2, 0);
    if (gain <= min_gain_shift || gain <= best.gain) continue;
    best = {left, gain, at, 1, false};
    search.Ends(node, feature, false)[0] = bin;
  }
  return best;
}

// Finds the best split that sends the first few categories of either end to the left.
PORTABLE Candidate BestCategorySet(const Search& search, int node, int at) {
  const Feature& feature = search.features[at];
  const SplitSettings& settings = search.settings;
  const NodeMath math = search.Math(node);
  const Sums* histogram = search.Histogram(search.nodes[node].slot);
  const double min_gain_shift = math.MinGainShift(true);

  // A split takes up to half of the sorted categories. The shortlist has either all of them or
  // enough for both ends.
  const int64_t listed = search.shortlist_lengths[search.CategoricalAt(node, feature)];
  const int most = static_cast<int>(Min<int64_t>((listed + 1) / 2, settings.max_categories));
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
      if (gain > min_gain_shift && gain > best.gain) best = {left, gain, at, taken + 1, high == 1};
    }
  }
  return best;
}

}  // namespace lightgbm_spark
