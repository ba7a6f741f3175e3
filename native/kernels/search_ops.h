// The search for each node's best split, narrowing from segments to features to one.
#pragma once

#include "kernels/category_search.h"
#include "kernels/numeric_search.h"

namespace lightgbm_spark {

// For each segment of each node: finishes its histogram by subtraction, and adds it up.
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

  // Loads that are in flight together.
  static constexpr int kBatch = 4;
};

// For each segment of each node.
template <bool kIsPlain>
struct SearchSegments {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const Segment segment(search, Divide(index, search.segment_count));
    if (!search.IsTried(segment.node, segment.at)) return;
    search.segment_bests[index] = BestThreshold<kIsPlain>(search, segment);
  }
};

// The best of `count` candidates that lie `stride` apart. The highest gain is found first, by loads
// that do not wait for each other.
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

// For each feature of each node: its best split, with the gain by which it competes with others.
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
      best.gain = (best.gain - search.Math(node).Hurdle(categorical)) * own.gain_factor;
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

// For each of `shares` shares of each node's features: its best, in the place of its first.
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

// For each node: the best of its shares, and that split's categories.
struct PickAmongShares {
  Search search;
  int shares;
  Finding* findings;
  int* categories;

  PORTABLE void operator()(int64_t node) const {
    const Candidate best =
        BestFeature(search, search.feature_bests + node * search.feature_count, shares, 1);
    findings[node] = {best, search.Rows(static_cast<int>(node))};
    if (best.gain == kNoGain || !search.features[best.feature].categorical) return;
    const int* bins =
        search.Ends(static_cast<int>(node), search.features[best.feature], best.reversed);
    for (int n = 0; n < best.threshold; ++n) {
      categories[node * search.settings.max_categories + n] = bins[n];
    }
  }
};

}  // namespace lightgbm_spark
