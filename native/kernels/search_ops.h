// The search for each node's best split, narrowing from segments to features to one.
#pragma once

#include "kernels/category_search.h"
#include "kernels/numeric_search.h"

namespace lightgbm_spark {

// For each segment of each node: finishes its histogram by subtraction, and adds it up.
struct TotalSegments {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const Segment segment(search, index);
    if (!search.IsTried(segment.node, segment.at)) return;
    const SearchNode& node = search.nodes[segment.node];
    const NodeMath math = search.Math(segment.node);
    Sums* __restrict__ own = search.Histogram(node.slot);
    const Sums* __restrict__ sibling =
        node.sibling_slot < 0 ? nullptr : search.Histogram(node.sibling_slot);
    Part total{};
    for (int bin = segment.begin; bin < segment.end; ++bin) {
      const int cell = segment.feature.Cell(bin);
      const Sums sums = sibling ? own[cell] - sibling[cell] : own[cell];
      if (sibling) own[cell] = sums;
      total = total + math.Estimate(sums);
    }
    search.segment_totals[index] = total;
  }
};

// For each segment of each node.
struct SearchSegments {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const Segment segment(search, index);
    if (segment.feature.categorical || !search.IsTried(segment.node, segment.at)) return;
    search.segment_bests[index] = BestThreshold(search, segment);
  }
};

// For each feature of each node: its best split, with the gain by which it competes with others.
struct SearchFeatures {
  Search search;

  PORTABLE void operator()(int64_t index) const {
    const int node = static_cast<int>(index / search.feature_count);
    const int at = static_cast<int>(index % search.feature_count);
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
    Candidate best{};
    for (int segment = 0; segment < feature.segments; ++segment) {
      const Candidate found = search.segment_bests[search.SegmentAt(node, feature, segment)];
      if (found.gain != kNoGain && IsBetterThreshold(found, best)) best = found;
    }
    return best;
  }
};

// The best of `count` candidates that lie `stride` apart. Ties go to the lower feature index.
PORTABLE Candidate BestOf(const Search& search, const Candidate* candidates, int count,
                          int stride) {
  const Candidate* best = candidates;
  double most = best->gain;
  for (int n = 1; n < count; ++n) {
    const Candidate* next = candidates + n * stride;
    const double gain = next->gain;
    const auto& features = search.features;
    if (gain > most || (gain == most && gain != kNoGain &&
                        features[next->feature].index < features[best->feature].index)) {
      best = next;
      most = gain;
    }
  }
  return *best;
}

// For each of `shares` shares of each node's features: its best, in the place of its first.
struct PickAmongFeatures {
  Search search;
  int shares;

  PORTABLE void operator()(int64_t index) const {
    const int share = static_cast<int>(index % shares);
    Candidate* first = search.feature_bests + index / shares * search.feature_count + share;
    const int count = static_cast<int>(DivideUp(search.feature_count - share, shares));
    *first = BestOf(search, first, count, shares);
  }
};

// For each node: the best of its shares, and that split's categories.
struct PickAmongShares {
  Search search;
  int shares;
  Candidate* bests;
  int* categories;

  PORTABLE void operator()(int64_t node) const {
    const Candidate best =
        BestOf(search, search.feature_bests + node * search.feature_count, shares, 1);
    bests[node] = best;
    if (best.gain == kNoGain || !search.features[best.feature].categorical) return;
    const int* bins =
        search.Ends(static_cast<int>(node), search.features[best.feature], best.reversed);
    for (int n = 0; n < best.threshold; ++n) {
      categories[node * search.settings.most_categories + n] = bins[n];
    }
  }
};

}  // namespace lightgbm_spark
