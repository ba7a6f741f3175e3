#include "core/layout.h"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

namespace lightgbm_spark {

Layout::Layout(std::vector<Feature> described) : features(std::move(described)) {
  // A group is as tall as its tallest feature, so like goes with like.
  std::sort(features.begin(), features.end(), [](const Feature& a, const Feature& b) {
    return std::tuple(!a.is_held, a.bins, a.index) < std::tuple(!b.is_held, b.bins, b.index);
  });
  int narrow = 0;
  for (const Feature& feature : features) {
    if (feature.bins > kMostBins) {
      throw std::invalid_argument("The CUDA Tree Learner takes at most " +
                                  std::to_string(kMostBins) + " bins a feature, but feature " +
                                  std::to_string(feature.index) + " has " +
                                  std::to_string(feature.bins) + ".");
    }
    held += feature.is_held;
    narrow += feature.is_held && feature.bins <= kByteBins;
  }
  if (held == 0 && !features.empty()) {
    throw std::invalid_argument(
        "Each worker of a column split must hold a column that can be split.");
  }
  for (int first = 0; first < narrow; first += kGroupFeatures) {
    AddGroup(first, std::min(kGroupFeatures, narrow - first), false);
  }
  byte_groups = static_cast<int>(groups.size());
  for (int first = narrow; first < held; ++first) AddGroup(first, 1, true);

  feature_of_inner.resize(features.size());
  for (int at = 0; at < static_cast<int>(features.size()); ++at) {
    Feature& feature = features[at];
    feature_of_inner[feature.inner] = at;
    if (!feature.categorical || !feature.is_held) continue;
    feature.category_index = categorical_features++;
    feature.first_category = static_cast<int>(feature_of_category.size());
    feature_of_category.insert(feature_of_category.end(), feature.bins, at);
  }
}

void Layout::AddGroup(int first, int count, bool wide) {
  // The histogram kernel reads whole words, and a row then lies within one sector of memory.
  uint8_t stride = wide ? 2 : 4;
  while (stride < count) stride *= 2;
  const int bins = features[first + count - 1].bins;
  const Group group{{row_bytes, stride, 0, wide}, first, count, bins, cells, wide ? 1 : stride};
  if (cells > std::numeric_limits<int>::max() - bins * group.cell_stride) {
    throw std::invalid_argument("The CUDA Tree Learner takes at most 2^31 bins over all features.");
  }

  // A thread adds up the segments before its own, then walks its own: both are short at the root.
  const int segment_bins = std::max(16, static_cast<int>(std::ceil(std::sqrt(bins))));
  const int segments = static_cast<int>(DivideUp(bins, segment_bins));
  for (int lane = 0; lane < count; ++lane) {
    Feature& feature = features[first + lane];
    feature.column = {row_bytes, stride, static_cast<uint8_t>(lane), wide};
    feature.first_cell = cells + lane;
    feature.cell_stride = group.cell_stride;
    feature.first_segment = static_cast<int>(feature_of_segment.size()) + lane;
    feature.segment_stride = count;
    feature.segments = segments;
    feature.segment_bins = segment_bins;
  }
  for (int at = 0; at < segments * count; ++at) feature_of_segment.push_back(first + at % count);

  groups.push_back(group);
  cells += bins * group.cell_stride;
  row_bytes += stride;
}

}  // namespace lightgbm_spark
