#include "boosting/bin_store.h"

#include <LightGBM/utils/openmp_wrapper.h>

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the bins of the rows";
// A Dataset is copied kStagedCells bins at a time, and a thread reads kPieceRows rows of a column.
constexpr int kStagedCells = 1 << 23;
constexpr int kPieceRows = 1 << 14;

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
    feature.is_held = communicator.Holds(feature.index);
  }
  return Layout(std::move(features));
}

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

void ReadPiece(const LightGBM::Dataset& dataset, const Feature& feature, int first_row, int rows,
               uint8_t* out) {
  if (ReadDensePiece(dataset, feature, first_row, rows, out)) return;
  const std::unique_ptr<LightGBM::BinIterator> bins(dataset.FeatureIterator(feature.inner));
  const bool is_wide = feature.column.wide;
  bins->Reset(first_row);
  for (int row = first_row; row < first_row + rows; ++row) {
    const uint32_t bin = bins->Get(row);
    *out++ = static_cast<uint8_t>(bin);
    if (is_wide) *out++ = static_cast<uint8_t>(bin >> 8);
  }
}

}  // namespace

BinStore::BinStore(const LightGBM::Dataset& dataset, int gpu, const Communicator& communicator)
    : context_(std::make_shared<Context>(std::max(gpu, 0), communicator)),
      layout_(std::make_shared<Layout>(LayoutOf(dataset, context_->communicator))),
      features_(context_, kPurpose, layout_->features),
      features_of_columns_(context_, kPurpose),
      columns_of_features_(context_, kPurpose),
      staged_numbers_(context_, kPurpose),
      staged_bytes_(context_, kPurpose),
      key_starts_(context_, kPurpose),
      bins_of_keys_(context_, kPurpose),
      keys_(context_, kPurpose) {
  std::vector<int> column_of_feature(layout_->held);
  for (int index = 0; index < dataset.num_total_features(); ++index) {
    if (!context_->communicator.Holds(index)) continue;
    const int inner = dataset.InnerFeatureIndex(index);
    const int at = inner < 0 ? -1 : layout_->feature_of_inner[inner];
    if (at >= 0) column_of_feature[at] = static_cast<int>(feature_of_column_.size());
    feature_of_column_.push_back(at);
  }
  features_of_columns_.Assign(feature_of_column_);
  columns_of_features_.Assign(column_of_feature);
}

void BinStore::Push(const LightGBM::Dataset& dataset, int first_row, int rows, DenseBins bins) {
  Place(dataset, Pushed(dataset), first_row, rows, bins);
}

void BinStore::Push(const LightGBM::Dataset& dataset, int first_row, int rows, SparseBins bins) {
  const BinRange range = RangeOf(Pushed(dataset), first_row, rows);
  const size_t cells = bins.row_starts[rows];
  staged_numbers_.Grow(2 * cells + rows + 1);
  staged_numbers_.Write(0, bins.columns, cells);
  staged_numbers_.Write(cells, bins.bins, cells);
  staged_numbers_.Write(2 * cells, bins.row_starts, rows + 1);
  const int* staged = staged_numbers_.data();
  context_->kernels->ForEach(int64_t{rows} * range.held, PlaceZeros{range});
  context_->kernels->ForEach(rows, PlaceSparseRows{range, staged + 2 * cells, staged,
                                                   staged + cells, features_of_columns_.data()});
}

std::shared_ptr<BinMatrix> BinStore::RowsOf(const LightGBM::Dataset& dataset) {
  if (const auto found = pushed_.find(&dataset); found != pushed_.end()) return found->second;
  const auto copy = Allocate(dataset);
  if (layout_->held > 0) CopyInto(*copy, dataset);
  return copy;
}

std::shared_ptr<BinMatrix> BinStore::Allocate(const LightGBM::Dataset& dataset) {
  auto rows = std::make_shared<BinMatrix>(context_, *layout_, dataset.num_data());
  bytes_ += rows->bytes();
  return rows;
}

BinMatrix& BinStore::Pushed(const LightGBM::Dataset& dataset) {
  auto& rows = pushed_[&dataset];
  if (!rows) rows = Allocate(dataset);
  return *rows;
}

BinRange BinStore::RangeOf(const BinMatrix& all, int first_row, int rows) const {
  if (first_row < 0 || rows < 0 || rows > all.view().rows - first_row)
    throw std::invalid_argument("The pushed rows lie outside their Dataset.");
  return {all.data(), all.view(), first_row, features_.data(), layout_->held};
}

void BinStore::Place(const LightGBM::Dataset& dataset, const BinMatrix& all, int first_row,
                     int rows, DenseBins bins) {
  const size_t columns = feature_of_column_.size();
  staged_numbers_.Grow(2 * columns + 1);
  staged_numbers_.Write(0, bins.starts, columns + 1);
  if (bins.offsets) staged_numbers_.Write(columns + 1, bins.offsets, columns);
  staged_bytes_.Assign(bins.bytes, bins.starts[columns]);
  context_->kernels->Wait();  // The bytes may be pinned.

  const PlaceColumns block{RangeOf(all, first_row, rows), staged_bytes_.data(),
                           staged_numbers_.data(), columns_of_features_.data(), rows};
  const int64_t cells = int64_t{rows} * layout_->held;
  if (!bins.offsets) return context_->kernels->ForEach(cells, block);
  context_->kernels->ForEach(cells,
                             BinColumns{block, block.starts + columns + 1, TablesOf(dataset)});
}

// All Datasets of a store have the same bins, so the tables are uploaded once.
BinTables BinStore::TablesOf(const LightGBM::Dataset& dataset) {
  if (key_starts_.capacity() == 0) {
    std::vector<int> starts{0}, bins;
    std::vector<double> keys;
    for (int at = 0; at < layout_->held; ++at) {
      const Feature& feature = layout_->features[at];
      const LightGBM::BinMapper& mapper = *dataset.FeatureBinMapper(feature.inner);
      const bool has_nan_bin = !feature.categorical && feature.missing == Missing::kNaN;
      std::vector<std::pair<double, int>> own(feature.bins - has_nan_bin);
      for (int bin = 0; bin < static_cast<int>(own.size()); ++bin)
        own[bin] = {mapper.BinToValue(bin), bin};
      std::sort(own.begin(), own.end());
      for (const auto& [key, bin] : own) {
        keys.push_back(key);
        bins.push_back(bin);
      }
      starts.push_back(static_cast<int>(keys.size()));
    }
    keys_.Assign(keys);
    bins_of_keys_.Assign(bins);
    key_starts_.Assign(starts);
  }
  return {key_starts_.data(), keys_.data(), bins_of_keys_.data()};
}

void BinStore::CopyInto(const BinMatrix& all, const LightGBM::Dataset& dataset) {
  const int columns = static_cast<int>(feature_of_column_.size());
  const int step = std::max(kStagedCells / columns, 1);
  std::vector<uint8_t> bytes;
  std::vector<int> starts(columns + 1);
  for (int64_t first = 0; first < all.view().rows; first += step) {
    const int rows = static_cast<int>(std::min<int64_t>(step, all.view().rows - first));
    const auto bin_bytes = [&](int at) {
      return at < 0 ? 0 : 1 + layout_->features[at].column.wide;
    };
    for (int column = 0; column < columns; ++column)
      starts[column + 1] = starts[column] + rows * bin_bytes(feature_of_column_[column]);
    bytes.resize(starts.back());
#pragma omp parallel for collapse(2) num_threads(OMP_NUM_THREADS()) schedule(static)
    for (int column = 0; column < columns; ++column) {
      for (int row = 0; row < rows; row += kPieceRows) {
        const int at = feature_of_column_[column];
        if (at < 0) continue;
        ReadPiece(dataset, layout_->features[at], static_cast<int>(first) + row,
                  std::min(kPieceRows, rows - row), &bytes[starts[column] + row * bin_bytes(at)]);
      }
    }
    Place(dataset, all, static_cast<int>(first), rows, {bytes.data(), starts.data()});
  }
}

}  // namespace lightgbm_spark
