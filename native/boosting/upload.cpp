#include "boosting/upload.h"

#include <LightGBM/utils/openmp_wrapper.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace lightgbm_spark {
namespace {

// Rows that are staged on the host at once, and rows that one thread fills within its cache.
constexpr int64_t kStagedRows = 1 << 20;
constexpr int kPieceRows = 1 << 12;

void FillPiece(const LightGBM::Dataset& dataset, const Layout& layout, const Group& group,
               int first_row, int rows, uint8_t* out) {
  for (int lane = 0; lane < group.features; ++lane) {
    const std::unique_ptr<LightGBM::BinIterator> bins(
        dataset.FeatureIterator(layout.features[group.first_feature + lane].inner));
    bins->Reset(first_row);
    for (int row = 0; row < rows; ++row) {
      const uint32_t bin = bins->Get(first_row + row);
      if (group.column.wide) {
        reinterpret_cast<uint16_t*>(out)[row] = static_cast<uint16_t>(bin);
      } else {
        out[row * group.column.stride + lane] = static_cast<uint8_t>(bin);
      }
    }
  }
}

}  // namespace

Layout LayoutOf(const LightGBM::Dataset& dataset, const Team& team) {
  std::vector<Feature> features(dataset.num_features());
  for (int inner = 0; inner < dataset.num_features(); ++inner) {
    const LightGBM::BinMapper& bins = *dataset.FeatureBinMapper(inner);
    Feature& feature = features[inner];
    feature.index = dataset.RealFeatureIndex(inner);
    feature.inner = inner;
    feature.bins = bins.num_bin();
    feature.zero_bin = static_cast<int>(bins.GetDefaultBin());
    feature.missing = bins.missing_type() == LightGBM::MissingType::NaN    ? Missing::kNaN
                      : bins.missing_type() == LightGBM::MissingType::Zero ? Missing::kZero
                                                                           : Missing::kNone;
    feature.categorical = bins.bin_type() == LightGBM::BinType::CategoricalBin;
    feature.first_bin_is_commonest = bins.GetMostFreqBin() == 0;
    feature.is_held = team.Holds(feature.index);
  }
  return Layout(std::move(features));
}

int64_t& BinBytesOfThread() {
  thread_local int64_t bytes = 0;
  return bytes;
}

DeviceRows::DeviceRows(const DevicePtr& device, const LightGBM::Dataset& dataset,
                       const Layout& layout)
    : rows_(dataset.num_data()), bytes_(device, "the bins of the rows", rows_ * layout.row_bytes) {
  BinBytesOfThread() += bytes_.capacity();
  std::vector<uint8_t> staged;
  for (const Group& group : layout.groups) {
    const int stride = group.column.stride;
    for (int64_t first = 0; first < rows_; first += kStagedRows) {
      const int rows = static_cast<int>(std::min(kStagedRows, rows_ - first));
      staged.assign(static_cast<size_t>(rows) * stride, 0);
#pragma omp parallel for num_threads(OMP_NUM_THREADS()) schedule(static)
      for (int at = 0; at < rows; at += kPieceRows) {
        FillPiece(dataset, layout, group, static_cast<int>(first) + at,
                  std::min(kPieceRows, rows - at), staged.data() + at * stride);
      }
      bytes_.Write(group.column.before * rows_ + first * stride, staged.data(), staged.size());
    }
  }
}

}  // namespace lightgbm_spark
