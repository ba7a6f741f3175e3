// Arranges the bins of the training rows for the way in which trees will read them.
//
// Histograms read whole rows of a group, while the partition reads one byte of each row. If each
// tree samples few of the features, the bins are stored by columns, so that a tree's own can be
// copied without reading the others (see sampled_columns.h). Otherwise they are stored by rows, and
// data of a single group gets a second copy by columns for the partition, if there is room.
#pragma once

#include "collective/context.h"
#include "kernels/bin_matrix.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

class TreeBins {
 public:
  TreeBins(const ContextPtr& context, const Layout& layout, BinMatrix* matrix,
           const TreeSettings& settings)
      : copy_(context, "the bins of the rows") {
    const int64_t rows = matrix->view().rows, pitch = BinView::Pitch(rows);
    const size_t free_bytes = context->kernels->FreeBytes();
    // In a column split, a worker may happen to hold all the features that a tree has drawn.
    const double share = settings.tree_feature_share;
    const int usual_row_bytes = MostRowBytes(layout, ShareOf(layout.held, share));
    const size_t sampled_bytes =
        pitch * MostRowBytes(layout, ShareOf(layout.features.size(), share));
    // A copy must be well smaller than the whole to pay off. It may take a sixth of the free
    // memory, because the histograms may take half. Rearranging needs room for one group.
    const bool samples =
        usual_row_bytes <= 0.7 * layout.row_bytes && sampled_bytes <= free_bytes / 6 &&
        static_cast<size_t>(pitch * Min(layout.row_bytes, kGroupFeatures)) <= free_bytes;
    matrix->Arrange(layout, samples);
    stored_ = for_partition_ = matrix->view();
    sampled_bytes_ = samples ? sampled_bytes : 0;

    const bool is_narrow = layout.groups.size() == 1 && layout.byte_groups == 1;
    const size_t bytes = pitch * layout.held;
    if (samples || !is_narrow || context->communicator.SplitsColumns() ||
        layout.held > settings.spare_row_bytes || bytes > free_bytes / 4)
      return;
    copy_.Reserve(bytes);
    context->kernels->ForEach(rows,
                              TransposeGroup{stored_, layout.row_bytes, layout.held, copy_.data()});
    for_partition_ = {copy_.data(), rows, true};
  }

  BinView stored() const { return stored_; }
  BinView for_partition() const { return for_partition_; }
  // The most memory that the copy of one tree's features takes. It is 0 if trees make no copy.
  size_t sampled_bytes() const { return sampled_bytes_; }

 private:
  // Returns the most bytes that `count` of the held features take in a row, with their padding.
  static int MostRowBytes(const Layout& layout, int count) {
    const int wide = static_cast<int>(layout.groups.size()) - layout.byte_groups;
    const int of_bytes = Min(count, layout.held - wide), rest = of_bytes % kGroupFeatures;
    return 2 * Min(count, wide) + of_bytes - rest + (rest > 0 ? Max(4, PowerOfTwoFrom(rest)) : 0);
  }

  Buffer<uint8_t> copy_;
  BinView stored_, for_partition_;
  size_t sampled_bytes_;
};

}  // namespace lightgbm_spark
