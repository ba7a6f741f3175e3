#include "boosting/dataset_bins.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace lightgbm_spark {
namespace {

// A fast path for LightGBM's usual storage, a dense column of four or eight bits a row, which is
// read without an iterator. Returns false for any other storage. LightGBM stores the commonest bin
// as 0, and unless that is bin 0, it adds 1 to the other bins.
bool ReadDensePiece(const LightGBM::Dataset& dataset, const Feature& feature, int first_row,
                    int rows, uint8_t* out) {
  const int group = dataset.Feature2Group(feature.inner);
  if (dataset.num_feature_groups() < dataset.num_features() || dataset.IsMultiGroup(group))
    return false;
  uint8_t bits;
  bool is_sparse;
  LightGBM::BinIterator* iterator = nullptr;
  const auto* stored =
      static_cast<const uint8_t*>(dataset.GetColWiseData(group, -1, &bits, &is_sparse, &iterator));
  delete iterator;
  if (is_sparse || bits > 8) return false;

  if (bits == 8) {
    std::copy_n(stored + first_row, rows, out);
  } else {
    for (int at = 0; at < rows; ++at)
      out[at] = stored[(first_row + at) / 2] >> 4 * ((first_row + at) & 1) & 15;
  }
  if (const uint8_t commonest = dataset.FeatureBinMapper(feature.inner)->GetMostFreqBin()) {
    for (int at = 0; at < rows; ++at) out[at] = out[at] ? out[at] - 1 : commonest;
  }
  return true;
}

}  // namespace

Layout LayoutOf(const LightGBM::Dataset& dataset, const Communicator& communicator) {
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
    feature.non_zero_share =
        bins.GetMostFreqBin() == bins.GetDefaultBin() ? 1 - bins.sparse_rate() : 1;
    feature.is_held = communicator.Holds(feature.index);
  }
  return Layout(std::move(features));
}

BinKeys::BinKeys(const LightGBM::Dataset& dataset, const Layout& layout) {
  for (int at = 0; at < layout.held; ++at) {
    const Feature& feature = layout.features[at];
    const LightGBM::BinMapper& mapper = *dataset.FeatureBinMapper(feature.inner);
    const bool has_nan_bin = !feature.categorical && feature.missing == Missing::kNaN;
    std::vector<std::pair<double, int>> own;
    for (int bin = 0; bin < feature.bins - has_nan_bin; ++bin)
      own.emplace_back(mapper.BinToValue(bin), bin);
    std::sort(own.begin(), own.end());
    for (const auto& [key, bin] : own) {
      keys.push_back(key);
      bins.push_back(bin);
    }
    starts.push_back(static_cast<int>(keys.size()));
  }
}

void ReadPiece(const LightGBM::Dataset& dataset, const Feature& feature, int first_row, int rows,
               uint8_t* out) {
  if (ReadDensePiece(dataset, feature, first_row, rows, out)) return;
  const std::unique_ptr<LightGBM::BinIterator> bins(dataset.FeatureIterator(feature.inner));
  const bool is_wide = BinBytes(feature) == 2;
  bins->Reset(first_row);
  for (int row = first_row; row < first_row + rows; ++row) {
    const uint32_t bin = bins->Get(row);
    *out++ = static_cast<uint8_t>(bin);
    if (is_wide) *out++ = static_cast<uint8_t>(bin >> 8);
  }
}

}  // namespace lightgbm_spark
