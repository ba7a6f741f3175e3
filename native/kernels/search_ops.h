// Operations that find each node's best split: first the best of each segment, then the best of
// each feature, and then the best of all features.
#pragma once

#include "kernels/category_search.h"
#include "kernels/numeric_search.h"

namespace lightgbm_spark {

// Sums the cells of each segment of each node. If the node's slot still holds the parent's
// histogram, the sibling's cells are subtracted first.
struct TotalSegments {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const Segment segment(search, Divide(index, search.segment_count));
    if (!search.IsTried(segment.node, segment.at)) return;
    const SearchNode& node = search.nodes[segment.node];
    const NodeMath math = search.Math(segment.node);
    Sums* __restrict__ own = search.Histogram(node.slot);
    const Sums* __restrict__ sibling =
        node.sibling_slot < 0 ? nullptr : search.Histogram(node.sibling_slot);
    Part total{};
    for (int first = segment.begin; first < segment.end; first += kBatch) {
      Sums batch[kBatch];
      UNROLLED
      for (int n = 0; n < kBatch; ++n) {
        const int cell = segment.feature.Cell(Min(first + n, segment.end - 1));
        batch[n] = sibling ? own[cell] - sibling[cell] : own[cell];
      }
      UNROLLED
      for (int n = 0; n < kBatch; ++n) {
        if (first + n >= segment.end) break;
        if (sibling) own[segment.feature.Cell(first + n)] = batch[n];
        total = total + math.Estimate(batch[n]);
      }
    }
    search.segment_totals[index] = total;
  }

  // The number of loads that are in flight together.
  static constexpr int kBatch = 4;
};

// Finds the best threshold in each segment of each node.
template <bool kIsPlain>
struct SearchSegments {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const Segment segment(search, Divide(index, search.segment_count));
    if (!search.IsTried(segment.node, segment.at)) return;
    search.segment_bests[index] = BestThreshold<kIsPlain>(search, segment);
  }
};

// Returns the best of `count` candidates that lie `stride` apart. A first loop finds only the
// highest gain, so that its loads do not wait for each other.
template <class WinsTie>
PORTABLE Candidate BestOf(const Candidate* candidates, int count, int stride, WinsTie wins_tie) {
  double most = kNoGain;
  int first = 0, last = 0;
  UNROLLED
  for (int n = 0; n < count; ++n) {
    const double gain = candidates[n * stride].gain;
    first = gain > most ? n : first;
    last = gain >= most ? n : last;
    most = Max(most, gain);
  }
  const Candidate* best = candidates + first * stride;
  for (int n = first + 1; n <= last && most != kNoGain; ++n) {
    const Candidate* next = candidates + n * stride;
    if (next->gain == most && wins_tie(*next, *best)) best = next;
  }
  return *best;
}

// Finds the best split of each feature of each node, and adjusts its gain for comparison with other
// features by applying `feature_contri` and the monotone penalty.
struct SearchFeatures {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const auto [node, at] = Divide(index, search.feature_count);
    Candidate best = search.IsTried(node, at) ? Best(node, at) : Candidate{};
    const bool splits = best.gain != kNoGain;
    search.splittable[int64_t{search.nodes[node].id} * search.feature_count + at] = splits;

    if (splits && (!search.allowed || search.allowed[index])) {
      const FeatureSettings& own = search.feature_settings[at];
      const bool categorical = search.features[at].categorical;
      best.gain = (best.gain - search.Math(node).MinGainShift(categorical)) * own.gain_factor;
      if (own.direction != 0 && !categorical) best.gain *= search.nodes[node].monotone_factor;
    } else {
      best = Candidate{};
    }
    search.feature_bests[index] = best;
  }

  PORTABLE Candidate Best(int node, int at) const {
    const Feature& feature = search.features[at];
    if (feature.categorical) {
      return search.IsOneHot(feature) ? BestOneHot(search, node, at)
                                      : BestCategorySet(search, node, at);
    }
    return BestOf(search.segment_bests + search.SegmentAt(node, feature, 0), feature.segments,
                  feature.segment_stride,
                  [](const Candidate& a, const Candidate& b) { return IsBetterThreshold(a, b); });
  }
};

// Ties go to the lower feature index.
PORTABLE Candidate BestFeature(const Search& search, const Candidate* candidates, int count,
                               int stride) {
  return BestOf(candidates, count, stride, [&](const Candidate& a, const Candidate& b) {
    return search.features[a.feature].index < search.features[b.feature].index;
  });
}

// Divides each node's features into `shares` interleaved subsets, and overwrites the first
// candidate of each subset with the subset's best.
struct PickAmongFeatures {
  Search search;
  int shares;

  PORTABLE void operator()(int64_t index) const {
    const int share = static_cast<int>(index % shares);
    Candidate* first = search.feature_bests + index / shares * search.feature_count + share;
    const int count = static_cast<int>(DivideUp(search.feature_count - share, shares));
    *first = BestFeature(search, first, count, shares);
  }
};

// Picks each node's best split among its subsets' winners, and copies out that split's categories.
struct PickAmongShares {
  Search search;
  int shares;
  NodeBest* node_bests;
  int* categories;

  PORTABLE void operator()(int64_t node) const {
    const Candidate best =
        BestFeature(search, search.feature_bests + node * search.feature_count, shares, 1);
    node_bests[node] = {best, search.Rows(static_cast<int>(node))};
    if (best.gain == kNoGain || !search.features[best.feature].categorical) return;
    const int* bins =
        search.Ends(static_cast<int>(node), search.features[best.feature], best.reversed);
    for (int n = 0; n < best.threshold; ++n) {
      categories[node * search.settings.max_categories + n] = bins[n];
    }
  }
};

}  // namespace lightgbm_spark
