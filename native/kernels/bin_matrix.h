// The binned rows of one data set on the device, dense and unbundled.
#pragma once

#include "kernels/buffer.h"

namespace lightgbm_spark {

class BinMatrix {
 public:
  BinMatrix(const DevicePtr& device, const Layout& layout, int64_t rows)
      : device_(device), rows_(rows), bytes_(device, kPurpose) {
    // The histogram kernel reads the padding of a group too.
    bytes_.AssignZeros(BinView::Pitch(rows) * layout.row_bytes);
  }

  BinView view() const { return {bytes_.data(), rows_, by_columns_}; }
  uint8_t* data() const { return bytes_.data(); }
  size_t bytes() const { return bytes_.capacity(); }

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

  DevicePtr device_;
  int64_t rows_;
  bool by_columns_ = false;
  Buffer<uint8_t> bytes_;
};

}  // namespace lightgbm_spark
