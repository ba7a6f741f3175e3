// Provides the bins that the partition reads. It needs one byte of each row, but memory delivers 64
// at a time, so data of a single group gets a second, column-major copy if there is room.
#pragma once

#include "collective/context.h"

namespace lightgbm_spark {

class SplitColumns {
 public:
  SplitColumns(const ContextPtr& context, const Layout& layout, BinView bins,
               double spare_row_bytes)
      : layout_(layout), bins_(bins), copy_(context, "the bins of the rows") {
    const size_t bytes = bins.rows * layout.held;
    const bool is_narrow = layout.groups.size() == 1 && layout.byte_groups == 1;
    if (!is_narrow || layout.held > spare_row_bytes || bytes > context->kernels->FreeBytes() / 4)
      return;
    copy_.Reserve(bytes);
    context->kernels->ForEach(bins.rows,
                              CopyColumns{bins, layout.row_bytes, layout.held, copy_.data()});
    bins_.bytes = copy_.data();
  }

  BinView bins() const { return bins_; }
  Column Of(int feature) const {
    return copy_.data() ? Column{feature, 1, 0, false} : layout_.features[feature].column;
  }

 private:
  const Layout& layout_;
  BinView bins_;
  Buffer<uint8_t> copy_;
};

}  // namespace lightgbm_spark
