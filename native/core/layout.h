// The layout says where each feature is stored: in the binned rows on the device, in a histogram,
// and in the arrays of the split search.
//
// Features are stored in groups of up to 32, unless the layout is sparse. A histogram has a cell, a
// pair of gradient and Hessian sums, for each bin of each feature. A feature is held if this worker
// stores its bins, which is always so unless the workers split the columns among them.
#pragma once

#include <vector>

#include "core/portable.h"

namespace lightgbm_spark {

constexpr int kGroupFeatures = 32;
constexpr int kByteBins = 256;
constexpr int kMaxBins = 65536;

// Locates a feature in the binned rows. Groups are stored one after another. In a sparse layout,
// `before` is the feature's index in SparseRows::features, and the other fields are unused.
struct Column {
  int before;      // Bytes that one row has in the groups before this one.
  uint8_t stride;  // Bytes that one row has in this group.
  uint8_t lane;
  bool wide;  // Two bytes a bin, in a group of its own.
};

struct alignas(16) SparseFeature {
  int first_cell, end_cell, zero_bin;
};

// A row's range in SparseRows::cells.
struct RowSpan {
  static constexpr int kCountBits = 26;
  uint64_t bits;

  PORTABLE static RowSpan Of(uint64_t first, uint64_t end) {
    return {first << kCountBits | (end - first)};
  }
  PORTABLE int64_t First() const { return bits >> kCountBits; }
  PORTABLE int Count() const { return bits & ((1 << kCountBits) - 1); }
};

// In a sparse layout, a row lists the histogram cell of each feature that is not in the bin of the
// value 0. The cells follow the order of the user's columns, so a row's list rises.
struct SparseRows {
  const RowSpan* spans;  // Null in a dense layout.
  const uint32_t* cells;
  const SparseFeature* features;

  PORTABLE int Get(const Column& column, int64_t row) const {
    const SparseFeature feature = features[column.before];
    const RowSpan span = spans[row];
    const uint32_t* own = cells + span.First();
    for (int low = 0, high = span.Count(); low < high;) {
      const int middle = (low + high) / 2, cell = own[middle];
      if (cell < feature.first_cell) {
        low = middle + 1;
      } else if (cell >= feature.end_cell) {
        high = middle;
      } else {
        return cell - feature.first_cell;
      }
    }
    return feature.zero_bin;
  }
};

// A view of the binned rows of a data set on the device. Within a group, the bins are stored row
// after row, or column after column.
struct BinView {
  const uint8_t* bytes;
  int64_t rows;
  bool by_columns = false;
  SparseRows sparse{};

  // The rows for which there is room. The padding aligns each group and each column.
  PORTABLE static int64_t Pitch(int64_t rows) { return (rows + 31) & ~int64_t{31}; }

  PORTABLE int64_t Offset(const Column& column, int64_t row) const {
    if (by_columns) return (column.before + column.lane) * Pitch(rows) + (row << column.wide);
    return column.before * Pitch(rows) + row * column.stride + column.lane;
  }
  PORTABLE bool IsSparse() const { return sparse.spans != nullptr; }
  PORTABLE int Get(const Column& column, int64_t row) const {
    return IsSparse() ? sparse.Get(column, row) : GetDense(column, row);
  }
  PORTABLE int GetDense(const Column& column, int64_t row) const {
    const uint8_t* at = bytes + Offset(column, row);
    return column.wide ? *reinterpret_cast<const uint16_t*>(at) : *at;
  }
};

// A split's decision rule, which sends each bin left or right.
struct Rule {
  Column column;
  int threshold;    // The highest bin on the left, or the first word of a categorical bitset.
  int words;        // The length of that bitset, or 0 for a numeric split.
  int missing_bin;  // -1 if no bin holds missing values.
  bool missing_left;
  bool is_held;  // Whether this worker has the column.

  PORTABLE bool GoesLeft(int bin, const uint32_t* bitsets) const {
    if (words > 0) return bin / 32 < words && (bitsets[threshold + bin / 32] >> bin % 32 & 1);
    return bin == missing_bin ? missing_left : bin <= threshold;
  }
};

enum class Missing : int8_t { kNone, kZero, kNaN };

struct Feature {
  // These fields come from LightGBM's Dataset.
  int index;  // The index among the user's columns. It breaks ties and keys random draws.
  int inner;
  int bins;
  int zero_bin;
  Missing missing;
  bool categorical;
  bool first_bin_is_commonest;
  bool is_held;          // False for the columns of other workers.
  float non_zero_share;  // Of the sampled rows, those outside `zero_bin`; or more.

  int position;  // Its index in Layout::features, which Layout sets.

  // Layout sets these fields if the feature is held.
  Column column;
  int first_cell, cell_stride;
  int category_index;  // The index among the categorical features.
  int first_category;  // The index of its bin 0 among the bins of all categorical features.

  PORTABLE int Cell(int bin) const { return first_cell + bin * cell_stride; }
  PORTABLE int MissingBin() const {
    return missing == Missing::kNaN ? bins - 1 : missing == Missing::kZero ? zero_bin : -1;
  }
};

// Features whose bins are stored side by side. A histogram holds them likewise, bin after bin, so
// that neighbouring threads touch neighbouring cells.
struct Group {
  Column column;  // The column of its first feature.
  int features;
  int bins;  // The largest number of bins among its features.
  int first_cell, cell_stride;
};

// Numeric features that one block of threads searches together. Each has a lane of `segments`
// threads, which share its bins. Both `lanes` and `segments` are powers of two.
struct Batch {
  int first, features;  // A range of Layout::numeric_features.
  int lanes, segments;
};

struct Layout {
  // Orders and places the features, whose fields from the Dataset must already be set.
  explicit Layout(std::vector<Feature> described);
  // Returns a layout that places only the held features marked in `kept`. All features keep their
  // positions in `features`. It never has more cells, categories or bytes in a row than this one.
  Layout Narrowed(const std::vector<uint8_t>& kept) const;

  // A sparse layout has no groups, and is never narrowed. Its last cell sums up a node's rows.
  bool IsSparse() const { return !sparse_features.empty(); }

  std::vector<Feature> features;  // Held features come first.
  std::vector<Group> groups;      // Groups with one byte a bin come first.
  std::vector<int> feature_of_inner;
  std::vector<Feature> numeric_features, categorical_features;  // Copies of the placed ones.
  std::vector<SparseFeature> sparse_features;                   // In the order of their cells.
  std::vector<Batch> batches;
  int held = 0;  // In a narrowed layout, this still counts the features that were left out.
  int byte_groups = 0;
  int cells = 0;
  int categories = 0;  // The bins of all categorical features.
  int row_bytes = 0;

 private:
  Layout() = default;
  bool PrefersSparse() const;
  void PlaceDense();
  void PlaceSparse();
  void ListForSearch();
  int TakeCells(int count);
  void AddGroup(const int* members, int count, bool wide);
  void AddBatches();
};

}  // namespace lightgbm_spark
