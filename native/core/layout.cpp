#include "core/layout.h"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "core/block.h"

namespace lightgbm_spark {

Layout::Layout(std::vector<Feature> described) : features(std::move(described)) {
  // Each feature of a group gets as many cells as the one with the most bins, so features are
  // sorted to group those of similar size.
  std::sort(features.begin(), features.end(), [](const Feature& a, const Feature& b) {
    return std::tuple(!a.is_held, a.bins, a.index) < std::tuple(!b.is_held, b.bins, b.index);
  });
  for (const Feature& feature : features) {
    if (feature.bins > kMaxBins) {
      throw std::invalid_argument("The CUDA Tree Learner takes at most " +
                                  std::to_string(kMaxBins) + " bins a feature, but feature " +
                                  std::to_string(feature.index) + " has " +
                                  std::to_string(feature.bins) + ".");
    }
    held += feature.is_held;
  }
  if (held == 0 && !features.empty()) {
    throw std::invalid_argument(
        "Each worker of a column split must hold a column that can be split.");
  }
  feature_of_inner.resize(features.size());
  for (int at = 0; at < static_cast<int>(features.size()); ++at)
    feature_of_inner[features[at].inner] = features[at].position = at;
  PrefersSparse() ? PlaceSparse() : PlaceDense();
  ListForSearch();
}

Layout Layout::Narrowed(const std::vector<uint8_t>& kept) const {
  Layout narrowed;
  narrowed.features = features;
  narrowed.held = held;
  for (int at = 0; at < held; ++at) narrowed.features[at].is_held = kept[at];
  narrowed.PlaceDense();
  narrowed.ListForSearch();
  return narrowed;
}

// A listed cell takes about 32 times as long to add to a histogram as a dense byte does.
bool Layout::PrefersSparse() const {
  double listed = 2;  // For a row's span.
  for (int at = 0; at < held; ++at) listed += features[at].non_zero_share;
  return 32 * listed < held && held < 1 << RowSpan::kCountBits;
}

void Layout::PlaceSparse() {
  std::vector<Feature*> in_order;
  for (int at = 0; at < held; ++at) in_order.push_back(&features[at]);
  std::sort(in_order.begin(), in_order.end(),
            [](Feature* a, Feature* b) { return a->index < b->index; });
  for (Feature* feature : in_order) {
    feature->column = {static_cast<int>(sparse_features.size()), 0, 0, false};
    feature->first_cell = TakeCells(feature->bins);
    feature->cell_stride = 1;
    sparse_features.push_back({feature->first_cell, cells, feature->zero_bin});
  }
  TakeCells(1);
}

void Layout::PlaceDense() {
  std::vector<int> of_bytes, wide;
  for (int at = 0; at < held; ++at) {
    const Feature& feature = features[at];
    if (feature.is_held) (feature.bins <= kByteBins ? of_bytes : wide).push_back(at);
  }
  // The group that is not full takes the features of fewest bins. That way, leaving a feature out
  // never moves another into a group of more bins.
  for (int first = 0, count = static_cast<int>(of_bytes.size()); first < count;) {
    const int members = (count - first - 1) % kGroupFeatures + 1;
    AddGroup(&of_bytes[first], members, false);
    first += members;
  }
  byte_groups = static_cast<int>(groups.size());
  for (const int& at : wide) AddGroup(&at, 1, true);
}

void Layout::ListForSearch() {
  for (Feature& feature : features) {
    if (!feature.is_held) continue;
    if (feature.categorical) {
      feature.category_index = static_cast<int>(categorical_features.size());
      feature.first_category = std::exchange(categories, categories + feature.bins);
    }
    (feature.categorical ? categorical_features : numeric_features).push_back(feature);
  }
  AddBatches();
}

int Layout::TakeCells(int count) {
  if (cells > std::numeric_limits<int>::max() - count)
    throw std::invalid_argument("The CUDA Tree Learner takes at most 2^31 bins over all features.");
  return std::exchange(cells, cells + count);
}

void Layout::AddGroup(const int* members, int count, bool wide) {
  // The stride is padded to a power of two, because the histogram kernel reads whole words. A row
  // then also lies within one 32-byte sector of memory.
  uint8_t stride = wide ? 2 : 4;
  while (stride < count) stride *= 2;
  const int bins = features[members[count - 1]].bins;
  const int cell_stride = wide ? 1 : stride;
  const Group group{
      {row_bytes, stride, 0, wide}, count, bins, TakeCells(bins * cell_stride), cell_stride};
  for (int lane = 0; lane < count; ++lane) {
    Feature& feature = features[members[lane]];
    feature.column = {row_bytes, stride, static_cast<uint8_t>(lane), wide};
    feature.first_cell = group.first_cell + lane;
    feature.cell_stride = group.cell_stride;
  }
  groups.push_back(group);
  row_bytes += stride;
}

void Layout::AddBatches() {
  constexpr int kSegmentBins = 8;
  for (int n = 0; n < static_cast<int>(numeric_features.size()); ++n) {
    const int wanted = static_cast<int>(DivideUp(numeric_features[n].bins, kSegmentBins));
    const int segments = std::min(PowerOfTwoFrom(wanted), kBlockThreads);
    // The features come by rising number of bins, so the last of a batch needs the most segments.
    if (batches.empty() || (batches.back().features + 1) * segments > kBlockThreads)
      batches.push_back({n, 0, 0, 0});
    Batch& batch = batches.back();
    batch.lanes = PowerOfTwoFrom(++batch.features);
    batch.segments = segments;
  }
}

}  // namespace lightgbm_spark
