#include "boosting/bin_store.h"

#include <LightGBM/utils/openmp_wrapper.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "boosting/dataset_bins.h"

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the bins of the rows";
// A Dataset is copied kStagedCells bins at a time, and a thread reads kPieceRows rows of a column.
constexpr int kStagedCells = 1 << 23;
constexpr int kPieceRows = 1 << 14;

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
      keys_(context_, kPurpose),
      staged_ends_(context_, kPurpose) {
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
  BinMatrix& all = Pushed(dataset);
  const BinRange range = RangeOf(all, first_row, rows);
  const size_t cells = bins.row_starts[rows];
  staged_numbers_.Grow(2 * cells + rows + 1);
  staged_numbers_.Write(0, bins.columns, cells);
  staged_numbers_.Write(cells, bins.bins, cells);
  staged_numbers_.Write(2 * cells, bins.row_starts, rows + 1);
  const int* staged = staged_numbers_.data();
  const SparseBlock block{Columns(), staged + 2 * cells, staged, staged + cells};
  if (layout_->IsSparse()) return all.AddSparse(block, first_row, rows, &staged_ends_);
  context_->kernels->ForEach(int64_t{rows} * range.held, PlaceZeros{range});
  context_->kernels->ForEach(rows, PlaceSparseRows{range, block});
}

int64_t BinStore::bytes() const {
  int64_t sum = 0;
  for (const auto& [dataset, rows] : pushed_) sum += rows->bytes();
  return sum;
}

std::shared_ptr<BinMatrix> BinStore::RowsOf(const LightGBM::Dataset& dataset) {
  if (const auto found = pushed_.find(&dataset); found != pushed_.end()) return found->second;
  const auto copy = std::make_shared<BinMatrix>(context_, *layout_, dataset.num_data());
  if (layout_->held > 0) CopyInto(*copy, dataset);
  return copy;
}

BinMatrix& BinStore::Pushed(const LightGBM::Dataset& dataset) {
  auto& rows = pushed_[&dataset];
  if (!rows) rows = std::make_shared<BinMatrix>(context_, *layout_, dataset.num_data());
  return *rows;
}

BinRange BinStore::RangeOf(const BinMatrix& all, int first_row, int rows) const {
  if (first_row < 0 || rows <= 0 || rows > all.view().rows - first_row)
    throw std::invalid_argument("The pushed rows lie outside their Dataset.");
  return {all.data(), all.view(), first_row, features_.data(), layout_->held};
}

void BinStore::Place(const LightGBM::Dataset& dataset, BinMatrix& all, int first_row, int rows,
                     DenseBins bins) {
  const size_t columns = feature_of_column_.size();
  staged_numbers_.Grow(2 * columns + 1);
  staged_numbers_.Write(0, bins.starts, columns + 1);
  if (bins.offsets) staged_numbers_.Write(columns + 1, bins.offsets, columns);
  staged_bytes_.Assign(bins.bytes, bins.starts[columns]);
  context_->kernels->Wait();  // The bytes may be pinned.

  const BinRange range = RangeOf(all, first_row, rows);
  DenseBlock block{Columns(), staged_bytes_.data(), staged_numbers_.data(), nullptr, {}, rows};
  if (bins.offsets) {
    block.offsets = block.starts + columns + 1;
    block.tables = TablesOf(dataset);
  }
  if (layout_->IsSparse()) return all.AddSparse(block, first_row, rows, &staged_ends_);
  context_->kernels->ForEach(int64_t{rows} * layout_->held,
                             PlaceColumns{range, block, columns_of_features_.data()});
}

BlockColumns BinStore::Columns() const {
  return {features_.data(), features_of_columns_.data(),
          static_cast<int>(feature_of_column_.size())};
}

// All Datasets of a store have the same bins, so the tables are uploaded once.
BinTables BinStore::TablesOf(const LightGBM::Dataset& dataset) {
  if (key_starts_.capacity() == 0) {
    const BinKeys found(dataset, *layout_);
    keys_.Assign(found.keys);
    bins_of_keys_.Assign(found.bins);
    key_starts_.Assign(found.starts);
  }
  return {key_starts_.data(), keys_.data(), bins_of_keys_.data()};
}

void BinStore::CopyInto(BinMatrix& all, const LightGBM::Dataset& dataset) {
  const int columns = static_cast<int>(feature_of_column_.size());
  const int step = std::max(kStagedCells / columns, 1);
  std::vector<uint8_t> bytes;
  std::vector<int> starts(columns + 1);
  for (int64_t first = 0; first < all.view().rows; first += step) {
    const int rows = static_cast<int>(std::min<int64_t>(step, all.view().rows - first));
    const auto bin_bytes = [&](int at) { return at < 0 ? 0 : BinBytes(layout_->features[at]); };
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
