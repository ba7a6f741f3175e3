// Finds the best split of a batch of numeric features in one node, with a block of threads. Each
// thread takes a segment, which is a run of one feature's bins.
//
// Thresholds are compared by rough gains in single precision. Only where those are too close to
// tell are the gains computed in double precision, so the result is that of exact gains throughout.
#pragma once

#include "kernels/search_state.h"

namespace lightgbm_spark {

struct Threshold {
  Part left;
  float rough_gain;
  int bin = -1;  // The highest bin on the left, or -1 if there is no threshold.
  bool reversed;
};

struct NumericScratch {
  RowEstimator rows;
  double min_gain_shift;
  Part totals[kBlockThreads];  // Of each segment together with those before it.
  Threshold thresholds[kBlockThreads];
  Candidate candidates[kBlockThreads];
};

template <bool kIsPlain>
class NumericSearch {
 public:
  PORTABLE NumericSearch(const Search& search, int node, Batch batch, NumericScratch& scratch)
      : search_(search), node_(node), batch_(batch), scratch_(scratch) {}

  // Leaves the batch's best split in the first of the scratch's candidates.
  PORTABLE void Run() const {
    const int lanes = batch_.lanes, threads = lanes * batch_.segments;
    PerThread<Segment> segments;
    InStep(kBlockThreads, [&](int thread) {
      if (thread < threads) segments[thread] = SegmentOf(thread);
      // These two are in different warps, so their divisions overlap.
      if (thread == kBlockThreads - 1) scratch_.rows = RowEstimator(search_.All(node_));
      if (thread == kBlockThreads / 2)
        scratch_.min_gain_shift = search_.Math(node_, search_.All(node_)).MinGainShift(false);
    });
    InStep(threads, [&](int thread) { scratch_.totals[thread] = Total(segments[thread]); });
    InStep(lanes, [&](int lane) { Accumulate(lane); });
    InStep(threads, [&](int thread) {
      const Part before = thread < lanes ? Part{} : scratch_.totals[thread - lanes];
      const Part whole = scratch_.totals[threads - lanes + (thread & (lanes - 1))];
      scratch_.thresholds[thread] = Scan(segments[thread], before, whole - before);
    });
    for (int half = threads / 2; half >= lanes; half /= 2) {
      InStep(half, [&](int thread) {
        Threshold* own = scratch_.thresholds + thread;
        if (IsBetter(segments[thread].feature, own[half], *own)) *own = own[half];
      });
    }
    InStep(lanes,
           [&](int lane) { scratch_.candidates[lane] = Conclude(lane, segments[lane].feature); });
    KeepBest(scratch_.candidates, lanes, 1, IsBetterFeature{});
  }

 private:
  static constexpr int kAtOnce = 4;  // The loads that a thread has in flight together.

  // It is empty in a lane that has no feature, or whose feature is not tried.
  struct Segment {
    const Feature* feature = nullptr;
    int begin = 0, end = 0;
  };

  PORTABLE Segment SegmentOf(int thread) const {
    const auto [number, lane] = Divide(thread, batch_.lanes);
    if (lane >= batch_.features) return {};
    const Feature* feature = search_.numeric_features + batch_.first + lane;
    const int size = (feature->bins + batch_.segments - 1) / batch_.segments, begin = number * size;
    if (!search_.IsTried(node_, feature->position)) return {feature};
    return {feature, begin, Min(feature->bins, begin + size)};
  }

  PORTABLE Part Total(Segment segment) const {
    Part total{};
    if (segment.begin >= segment.end) return total;
    const Feature feature = *segment.feature;
    const NodeHistogram histogram = search_.Histogram(node_);
    const RowEstimator rows = scratch_.rows;
    for (int first = segment.begin; first < segment.end; first += kAtOnce) {
      Sums loaded[kAtOnce];
      FULLY_UNROLLED
      for (int n = 0; n < kAtOnce; ++n)
        loaded[n] = histogram.Load(feature.Cell(Min(first + n, segment.end - 1)));
      FULLY_UNROLLED
      for (int n = 0; n < kAtOnce; ++n) {
        if (first + n >= segment.end) break;
        histogram.Settle(feature.Cell(first + n), loaded[n]);
        total = total + rows.Estimate(loaded[n]);
      }
    }
    return total;
  }

  // Adds the totals of the segments before it to each total of a lane.
  PORTABLE void Accumulate(int lane) const {
    Part* totals = scratch_.totals + lane;
    Part sum{};
    for (int first = 0; first < batch_.segments; first += kAtOnce) {
      Part loaded[kAtOnce];
      FULLY_UNROLLED
      for (int n = 0; n < kAtOnce; ++n)
        loaded[n] = totals[Min(first + n, batch_.segments - 1) * batch_.lanes];
      FULLY_UNROLLED
      for (int n = 0; n < kAtOnce; ++n) {
        if (first + n < batch_.segments) totals[(first + n) * batch_.lanes] = sum = sum + loaded[n];
      }
    }
  }

  // `below` and `above` are the totals of the bins before the segment, and of all others. Their
  // counts are rounded bin by bin and need not add up to the node's, so a threshold is derived from
  // the side that the CPU learner sums.
  PORTABLE Threshold Scan(Segment segment, Part below, Part above) const {
    Threshold best{};
    if (segment.begin >= segment.end) return best;
    const Feature feature = *segment.feature;
    const Sums* cells = search_.Histogram(node_).cells;
    const RowEstimator rows = scratch_.rows;
    const int drawn =
        search_.settings.extra_trees ? search_.Drawn(node_, feature, feature.bins - 2) : -1;

    // With two bins there is one split, and no side to choose for missing values.
    const int missing_bin = feature.bins > 2 ? feature.MissingBin() : -1;
    const Part missing = missing_bin < 0 ? Part{} : rows.Estimate(cells[feature.Cell(missing_bin)]);
    if (missing_bin < segment.begin) {
      below = below - missing;
    } else {
      above = above - missing;
    }
    const bool counts_from_above =
        feature.missing == Missing::kNaN && feature.first_bin_is_commonest;

    // The downward scan comes first, since all threads of a warp do it and only some scan upward.
    const int end = Min(segment.end, feature.bins - 1);
    NOT_UNROLLED
    for (int reversed = 1; reversed >= (missing_bin < 0); --reversed) {
      Part left = reversed            ? rows.Rest(above)
                  : counts_from_above ? rows.Rest(above + missing)
                                      : below;
      Sums next = cells[feature.Cell(segment.begin)];
      NOT_UNROLLED
      for (int bin = segment.begin; bin < end; ++bin) {
        // Each cell is loaded one iteration before it is needed.
        if (bin != missing_bin) left = left + rows.Estimate(next);
        next = cells[feature.Cell(bin + 1)];
        const Part right = rows.Rest(left);
        const bool is_tried = (drawn < 0 || bin == drawn) & (bin + reversed != missing_bin) &
                              search_.sides.IsLargeEnough(left) &
                              search_.sides.IsLargeEnough(right);
        if (!is_tried) continue;
        const Threshold threshold{left, RoughGain(segment.feature, left, right), bin,
                                  reversed == 1};
        if (IsBetter(segment.feature, threshold, best)) best = threshold;
      }
    }
    return best;
  }

  PORTABLE float RoughGain(const Feature* feature, Part left, Part right) const {
    if (kIsPlain) return search_.sides.RoughGain(left.sums) + search_.sides.RoughGain(right.sums);
    return static_cast<float>(Max<double>(-FLT_MAX, Min<double>(Gain(feature, left), FLT_MAX)));
  }

  PORTABLE double Gain(const Feature* feature, Part left) const {
    const NodeMath math = search_.Math(node_, scratch_.rows.all());
    if (kIsPlain) return math.PlainGain(left);
    return math.Gain(left, search_.settings.l2,
                     search_.feature_settings[feature->position].direction);
  }

  // Breaks ties as the CPU learner does. That learner scans down with missing values on the left,
  // then up with them on the right, and keeps the first of equal gains.
  PORTABLE bool IsBetter(const Feature* feature, const Threshold& a, const Threshold& b) const {
    if (a.bin < 0 || b.bin < 0) return a.bin >= 0;
    if (const int order = SideMath::Compare(a.rough_gain, b.rough_gain)) return order > 0;
    // An empty bin leaves the sums, and so the gain, as they were.
    if (!kIsPlain || a.left.sums.g != b.left.sums.g || a.left.sums.h != b.left.sums.h) {
      const double of_a = Gain(feature, a.left), of_b = Gain(feature, b.left);
      if (of_a != of_b) return of_a > of_b;
    }
    if (a.reversed != b.reversed) return a.reversed;
    return a.reversed ? a.bin > b.bin : a.bin < b.bin;
  }

  PORTABLE Candidate Conclude(int lane, const Feature* feature) const {
    if (!feature) return {};
    const Threshold& best = scratch_.thresholds[lane];
    const double gain = best.bin < 0 ? kNoGain : Gain(feature, best.left);
    return search_.Conclude(node_, *feature, scratch_.min_gain_shift,
                            {best.left, gain, best.bin, best.reversed});
  }

  const Search& search_;
  const int node_;
  const Batch batch_;
  NumericScratch& scratch_;
};

}  // namespace lightgbm_spark
