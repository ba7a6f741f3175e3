// BinStore opens a booster's device and keeps the binned rows of its Datasets there. The bins are
// either pushed by Spark in blocks, or copied out of LightGBM's Dataset.
#pragma once

#include <LightGBM/dataset.h>

#include <map>
#include <memory>

#include "collective/context.h"
#include "kernels/bin_matrix.h"

namespace lightgbm_spark {

// DenseBins and SparseBins are blocks of rows to push. Both contain only the columns that this
// worker holds, in their original order and numbered from 0.
struct DenseBins {
  const uint8_t* bytes;
  const int* starts;             // See DenseBlock.
  const int* offsets = nullptr;  // If it is given, the block has raw values.
};

struct SparseBins {
  const int *row_starts, *columns, *bins;
};

class BinStore {
 public:
  // Opens the GPU for Datasets that have the features of this one.
  BinStore(const LightGBM::Dataset& dataset, int gpu, const Communicator& communicator);

  const ContextPtr& context() const { return context_; }
  const std::shared_ptr<const Layout>& layout() const { return layout_; }
  // The memory that the bins that were pushed take on the device.
  int64_t bytes() const;

  // Stores the bins of a block of rows. They replace the Dataset's own, so it need not hold any.
  void Push(const LightGBM::Dataset& dataset, int first_row, int rows, DenseBins bins);
  void Push(const LightGBM::Dataset& dataset, int first_row, int rows, SparseBins bins);

  // Returns the bins that were pushed for this Dataset, or else a copy of the Dataset's own.
  std::shared_ptr<BinMatrix> RowsOf(const LightGBM::Dataset& dataset);

 private:
  BinMatrix& Pushed(const LightGBM::Dataset& dataset);
  BinRange RangeOf(const BinMatrix& all, int first_row, int rows) const;
  void Place(const LightGBM::Dataset& dataset, BinMatrix& all, int first_row, int rows,
             DenseBins bins);
  BlockColumns Columns() const;
  BinTables TablesOf(const LightGBM::Dataset& dataset);
  void CopyInto(BinMatrix& all, const LightGBM::Dataset& dataset);

  ContextPtr context_;
  std::shared_ptr<const Layout> layout_;
  std::vector<int> feature_of_column_;
  Buffer<Feature> features_;
  Buffer<int> features_of_columns_, columns_of_features_, staged_numbers_;
  Buffer<uint8_t> staged_bytes_;
  Buffer<int> key_starts_, bins_of_keys_;
  Buffer<double> keys_;
  Buffer<int64_t> staged_ends_;
  std::map<const LightGBM::Dataset*, std::shared_ptr<BinMatrix>> pushed_;
};

}  // namespace lightgbm_spark
