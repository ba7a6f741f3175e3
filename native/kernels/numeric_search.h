// Finds the best threshold within one segment of a numeric feature's bins.
#pragma once

#include "kernels/search_state.h"

namespace lightgbm_spark {

// Breaks ties as the CPU learner does. That learner scans down with missing values on the left,
// then up with them on the right, and keeps the first of equal gains.
PORTABLE bool IsBetterThreshold(const Candidate& a, const Candidate& b) {
  if (a.gain != b.gain) return a.gain > b.gain;
  if (a.reversed != b.reversed) return a.reversed;
  return a.reversed ? a.threshold > b.threshold : a.threshold < b.threshold;
}

template <bool kIsPlain>
PORTABLE Candidate BestThreshold(const Search& search, const Segment& segment) {
  const Feature& feature = segment.feature;
  const NodeMath math = search.Math(segment.node);
  const Sums* histogram = search.Histogram(search.nodes[segment.node].slot);
  const int direction = search.feature_settings[segment.at].direction;
  const double min_gain_shift = math.MinGainShift(false);
  const int drawn =
      search.settings.extra_trees ? search.Drawn(segment.node, feature, feature.bins - 2) : -1;

  // With two bins there is one split, and no side to choose for missing values.
  const int missing_bin = feature.bins > 2 ? feature.MissingBin() : -1;
  const Part missing =
      missing_bin < 0 ? Part{} : math.Estimate(histogram[feature.Cell(missing_bin)]);

  // `below` and `above` both leave out the missing bin. Their counts are rounded bin by bin and
  // need not add up to the node's, so a candidate is derived from the side that the CPU learner
  // sums.
  Part below{}, above{};
  UNROLLED
  for (int other = 0; other < feature.segments; ++other) {
    const Part total = search.segment_totals[search.SegmentAt(segment.node, feature, other)];
    if (other < segment.number) {
      below = below + total;
    } else {
      above = above + total;
    }
  }
  if (missing_bin < segment.begin) {
    below = below - missing;
  } else {
    above = above - missing;
  }
  const bool is_nan = feature.missing == Missing::kNaN;
  const bool counts_from_above = is_nan && feature.first_bin_is_commonest;

  Candidate best{};
  const int end = Min(segment.end, feature.bins - 1);
  // Each cell is loaded one iteration before it is needed.
  Sums next = histogram[feature.Cell(Min(segment.begin, end))];
  for (int bin = segment.begin; bin < end; ++bin) {
    const Sums sums = next;
    next = histogram[feature.Cell(bin + 1)];
    if (bin != missing_bin) {
      const Part part = math.Estimate(sums);
      below = below + part;
      above = above - part;
    }
    if (drawn >= 0 && bin != drawn) continue;
    // The downward scan comes first, since all threads of a warp do it and only some scan upward.
    NOT_UNROLLED
    for (int reversed = 1; reversed >= (missing_bin < 0); --reversed) {
      if (bin + reversed == missing_bin) continue;
      const Part left = reversed            ? math.Rest(above)
                        : counts_from_above ? math.Rest(above + missing)
                                            : below;
      if (!math.IsLargeEnough(left) || !math.IsLargeEnough(math.Rest(left))) continue;
      const double gain =
          kIsPlain ? math.PlainGain(left) : math.Gain(left, search.settings.l2, direction);
      const Candidate candidate{left, gain, segment.at, bin, reversed == 1};
      if (gain > min_gain_shift && IsBetterThreshold(candidate, best)) best = candidate;
    }
  }
  return best;
}

}  // namespace lightgbm_spark
