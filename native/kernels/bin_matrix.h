// The binned rows of one data set on the device, unbundled, in a dense or a sparse layout.
#pragma once

#include "kernels/buffer.h"

namespace lightgbm_spark {

class BinMatrix {
 public:
  BinMatrix(const DevicePtr& device, const Layout& layout, int64_t rows)
      : device_(device),
        rows_(rows),
        bytes_(device, kPurpose),
        features_(device, kPurpose, layout.sparse_features),
        spans_(device, kPurpose),
        cells_(device, kPurpose) {
    // The histogram kernel reads the padding of a group too.
    bytes_.AssignZeros(BinView::Pitch(rows) * layout.row_bytes);
    if (layout.IsSparse()) spans_.AssignZeros(rows);
  }

  BinView view() const {
    return {bytes_.data(), rows_, by_columns_, {spans_.data(), cells_.data(), features_.data()}};
  }
  uint8_t* data() const { return bytes_.data(); }
  size_t bytes() const {
    return bytes_.capacity() + spans_.capacity() * sizeof(RowSpan) +
           cells_.capacity() * sizeof(uint32_t);
  }

  // Stores a block of rows in the sparse layout. `ends` is working memory. Earlier views become
  // invalid.
  template <class Block>
  void AddSparse(const Block& block, int first_row, int rows, Buffer<int64_t>* ends) {
    Kernels& kernels = *device_->kernels;
    const int parts = rows * block.Parts();
    ends->Grow(parts);
    ListCells<Block> list{block, ends->data(), nullptr, cell_count_, spans_.data() + first_row};
    kernels.ForEach(parts, list);
    kernels.PrefixSum(ends->data(), parts);
    int64_t added;
    kernels.Download(&added, ends->data() + parts - 1, sizeof added);
    cell_count_ += added;
    sparse_rows_ += rows;
    if (static_cast<size_t>(cell_count_) >= cells_.capacity()) cells_.Reserve(ExpectedCells());
    list.cells = cells_.data();
    kernels.ForEach(parts, list);
  }

  // Rearranges the bins in place, a group at a time. Earlier views become invalid.
  void Arrange(const Layout& layout, bool by_columns) {
    if (by_columns == by_columns_) return;
    const int64_t pitch = BinView::Pitch(rows_);
    Buffer<uint8_t> before(device_, kPurpose);
    for (const Group& group : layout.groups) {
      if (group.column.wide) continue;
      uint8_t* own = data() + group.column.before * pitch;
      const int stride = group.column.stride;
      before.Reserve(stride * pitch);
      device_->kernels->Copy(before.data(), own, stride * pitch);
      device_->kernels->ForEach(
          rows_, TransposeGroup{{before.data(), rows_, by_columns_}, stride, stride, own});
    }
    by_columns_ = by_columns;
  }

 private:
  static constexpr const char* kPurpose = "the bins of the rows";

  // Extrapolates from the rows so far, but to no more than 64 MiB or twice their cells, since the
  // later rows may be emptier.
  size_t ExpectedCells() const {
    const double of_all_rows = 1.05 * cell_count_ * rows_ / sparse_rows_;
    return Max<int64_t>(cell_count_ + 1,
                        Min<double>(of_all_rows, Max<int64_t>(2 * cell_count_, 1 << 24)));
  }

  DevicePtr device_;
  int64_t rows_;
  bool by_columns_ = false;
  Buffer<uint8_t> bytes_;
  Buffer<SparseFeature> features_;
  Buffer<RowSpan> spans_;
  Buffer<uint32_t> cells_;
  int64_t cell_count_ = 0, sparse_rows_ = 0;
};

}  // namespace lightgbm_spark
