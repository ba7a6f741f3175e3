// The data that the steps of the split search share. tree/split_finder.cpp runs the steps in order.
#pragma once

#include "core/layout.h"
#include "core/split_math.h"

namespace lightgbm_spark {

// A node whose best split is wanted.
struct SearchNode {
  Sums sums;
  double output;
  Bounds bounds;
  double monotone_factor;  // The share of its gain that a monotone split keeps at this depth.
  Key thresholds;
  int id, parent;  // The rows of the node and of its parent in Search::splittable.
  int slot;        // The slot of its histogram in the pool.
  // If not -1, `slot` still holds the parent's histogram, from which the one in this slot is to be
  // subtracted.
  int sibling_slot;
  int job, parent_rows;  // The partition job that made it, and the parent's rows on all workers.
  bool is_left;
};

struct Candidate {
  Part left;
  double gain = kNoGain;
  int feature;
  int threshold;  // For categories, how many are on the left.
  // Numeric: missing values go left. Categorical: the left ones are taken from the high end.
  bool reversed;
};

// Holds all that the host needs to know of a node, so that it waits for the device once a wave.
struct NodeBest {
  Candidate best;
  int rows;
};

struct FeatureSettings {
  double gain_factor;
  int direction;
};

struct Search {
  SplitSettings settings;
  Scale scale;
  const Feature* features;
  const FeatureSettings* feature_settings;
  const int* feature_of_segment;
  const int* feature_of_category;
  const int* categorical_features;
  int feature_count, segment_count, category_count, categorical_count, cells;

  const SearchNode* nodes;
  const int* moved;        // How many rows of all workers each job sent left and right.
  const uint8_t* allowed;  // Indexed by node and feature. Null allows all features.
  Sums* histograms;
  // Indexed by node id and feature. As in the CPU learner, a feature that cannot split a node is
  // not tried below that node.
  uint8_t* splittable;

  // These arrays are indexed by node, and then by segment, category or feature.
  Part* segment_totals;
  Candidate* segment_bests;
  uint64_t* category_keys;
  int* shortlists;        // The bins of a feature that may belong in `category_ends`, in any order.
  uint64_t* stripe_ends;  // See KeyCategories. These and the lengths start as zeros.
  int64_t* shortlist_lengths;
  int* category_ends;  // The `max_categories` lowest bins of a feature by key, then the highest.
  Candidate* feature_bests;

  PORTABLE int Rows(int node) const {
    const SearchNode& n = nodes[node];
    return n.is_left ? moved[2 * n.job] : n.parent_rows - moved[2 * n.job];
  }
  PORTABLE NodeMath Math(int node) const {
    const SearchNode& n = nodes[node];
    return NodeMath(settings, scale, {n.sums, Rows(node)}, n.output, n.bounds);
  }
  // The alignment hint makes reading a cell a single load. Aligning the type itself would waste
  // registers on padding.
  PORTABLE Sums* Histogram(int slot) const {
    return static_cast<Sums*>(__builtin_assume_aligned(histograms, sizeof(Sums))) +
           int64_t{slot} * cells;
  }
  PORTABLE bool IsTried(int node, int feature) const {
    return splittable[int64_t{nodes[node].parent} * feature_count + feature];
  }
  PORTABLE int64_t SegmentAt(int node, const Feature& feature, int segment) const {
    return int64_t{node} * segment_count + feature.Segment(segment);
  }
  PORTABLE bool IsOneHot(const Feature& feature) const {
    return feature.bins <= settings.max_onehot_bins;
  }
  PORTABLE int64_t CategoricalAt(int node, const Feature& feature) const {
    return int64_t{node} * categorical_count + feature.category_index;
  }
  PORTABLE int64_t FirstCategory(int node, const Feature& feature) const {
    return int64_t{node} * category_count + feature.first_category;
  }
  PORTABLE int* Ends(int node, const Feature& feature, bool high) const {
    return category_ends + (2 * CategoricalAt(node, feature) + high) * settings.max_categories;
  }
  PORTABLE uint64_t* StripeEnds(int node, const Feature& feature, bool high) const {
    return stripe_ends + (2 * CategoricalAt(node, feature) + high) * settings.max_categories;
  }
  // Draws the one threshold out of `count` that extra_trees tries.
  PORTABLE int Drawn(int node, const Feature& feature, int count) const {
    return nodes[node].thresholds.With(feature.index).Below(count);
  }
};

// A run of bins of one numeric feature in one node. `place` holds the indices of node and segment.
struct Segment {
  PORTABLE Segment(const Search& search, Division place)
      : node(place.quotient),
        at(search.feature_of_segment[place.rest]),
        feature(search.features[at]),
        number((place.rest - feature.first_segment) / feature.segment_stride),
        begin(number * feature.segment_bins),
        end(Min(feature.bins, begin + feature.segment_bins)) {}

  int node, at;
  Feature feature;
  int number, begin, end;
};

}  // namespace lightgbm_spark
