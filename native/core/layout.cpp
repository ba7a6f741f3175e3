#include "core/layout.h"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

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
    feature_of_inner[features[at].inner] = at;
  Place();
}

Layout Layout::Narrowed(const std::vector<uint8_t>& kept) const {
  Layout narrowed;
  narrowed.features = features;
  narrowed.held = held;
  for (int at = 0; at < held; ++at) narrowed.features[at].is_held = kept[at];
  narrowed.Place();
  return narrowed;
}

void Layout::Place() {
  std::vector<int> of_bytes, wide;
  for (int at = 0; at < held; ++at) {
    Feature& feature = features[at];
    if (!feature.is_held) continue;
    (feature.bins <= kByteBins ? of_bytes : wide).push_back(at);
    if (!feature.categorical) continue;
    feature.category_index = static_cast<int>(categorical_features.size());
    feature.first_category = static_cast<int>(feature_of_category.size());
    categorical_features.push_back(at);
    feature_of_category.insert(feature_of_category.end(), feature.bins, at);
  }
  for (size_t first = 0; first < of_bytes.size(); first += kGroupFeatures)
    AddGroup(&of_bytes[first], std::min<int>(kGroupFeatures, of_bytes.size() - first), false);
  byte_groups = static_cast<int>(groups.size());
  for (const int& at : wide) AddGroup(&at, 1, true);
}

void Layout::AddGroup(const int* members, int count, bool wide) {
  // The stride is padded to a power of two, because the histogram kernel reads whole words. A row
  // then also lies within one 32-byte sector of memory.
  uint8_t stride = wide ? 2 : 4;
  while (stride < count) stride *= 2;
  const int bins = features[members[count - 1]].bins;
  const Group group{{row_bytes, stride, 0, wide}, count, bins, cells, wide ? 1 : stride};
  if (cells > std::numeric_limits<int>::max() - bins * group.cell_stride) {
    throw std::invalid_argument("The CUDA Tree Learner takes at most 2^31 bins over all features.");
  }

  // A thread adds up the totals of the segments and then scans the bins of its own. Segments of
  // sqrt(bins) bins keep both loops short.
  const int segment_bins = std::max(16, static_cast<int>(std::ceil(std::sqrt(bins))));
  const int segments = static_cast<int>(DivideUp(bins, segment_bins));
  std::vector<int> numeric;
  for (int lane = 0; lane < count; ++lane) {
    Feature& feature = features[members[lane]];
    feature.column = {row_bytes, stride, static_cast<uint8_t>(lane), wide};
    feature.first_cell = cells + lane;
    feature.cell_stride = group.cell_stride;
    if (!feature.categorical) numeric.push_back(members[lane]);
  }
  for (size_t n = 0; n < numeric.size(); ++n) {
    Feature& feature = features[numeric[n]];
    feature.first_segment = static_cast<int>(feature_of_segment.size() + n);
    feature.segment_stride = static_cast<int>(numeric.size());
    feature.segments = segments;
    feature.segment_bins = segment_bins;
  }
  for (int segment = 0; segment < segments; ++segment)
    feature_of_segment.insert(feature_of_segment.end(), numeric.begin(), numeric.end());

  groups.push_back(group);
  cells += bins * group.cell_stride;
  row_bytes += stride;
}

}  // namespace lightgbm_spark
