// Where each feature lies among the rows' bytes, in a histogram, and in the search for splits.
#pragma once

#include <vector>

#include "core/portable.h"

namespace lightgbm_spark {

constexpr int kGroupFeatures = 32;
constexpr int kByteBins = 256;
constexpr int kMaxBins = 65536;

// A feature's place in the rows. The groups lie one after the other, each row after row.
struct Column {
  int before;      // Bytes that one row has in the groups before this one.
  uint8_t stride;  // Bytes that one row has in this group.
  uint8_t lane;
  bool wide;  // Two bytes a bin, in a group of its own.

  PORTABLE int64_t Offset(int64_t row, int64_t rows) const {
    return before * rows + row * stride + lane;
  }
};

// The bins of a data set, on the device.
struct BinView {
  const uint8_t* bytes;
  int64_t rows;

  PORTABLE const uint8_t* Start(const Column& column) const { return bytes + column.before * rows; }
  PORTABLE int Get(const Column& column, int64_t row) const {
    const uint8_t* at = bytes + column.Offset(row, rows);
    return column.wide ? *reinterpret_cast<const uint16_t*>(at) : *at;
  }
};

// Which side of a split a bin is on.
struct Rule {
  Column column;
  int threshold;    // The highest bin on the left; for categories, their first word in a bitset.
  int words;        // Of that bitset, and 0 for a numeric split.
  int missing_bin;  // Or -1.
  bool missing_left;
  bool is_held;  // Whether this worker has the column.

  PORTABLE bool GoesLeft(int bin, const uint32_t* bitsets) const {
    if (words > 0) return bin / 32 < words && (bitsets[threshold + bin / 32] >> bin % 32 & 1);
    return bin == missing_bin ? missing_left : bin <= threshold;
  }
};

enum class Missing : int8_t { kNone, kZero, kNaN };

struct Feature {
  // From LightGBM's Dataset.
  int index;  // Among the user's columns. It breaks ties and keys random draws.
  int inner;
  int bins;
  int zero_bin;
  Missing missing;
  bool categorical;
  bool first_bin_is_commonest;
  bool is_held;  // False for the columns of other workers.

  // From Layout, if it is held.
  Column column;
  int first_cell, cell_stride;
  int first_segment, segment_stride, segments, segment_bins;
  int category_index;  // Among the categorical features.
  int first_category;  // Among the bins of all categorical features.

  PORTABLE int Cell(int bin) const { return first_cell + bin * cell_stride; }
  PORTABLE int Segment(int n) const { return first_segment + n * segment_stride; }
  PORTABLE int MissingBin() const {
    return missing == Missing::kNaN ? bins - 1 : missing == Missing::kZero ? zero_bin : -1;
  }
};

// Features whose bins are stored side by side. A histogram holds them likewise, bin after bin, so
// that neighbouring threads touch neighbouring cells.
struct Group {
  Column column;  // Of its first feature.
  int features;
  int bins;  // Of the feature that has most.
  int first_cell, cell_stride;
};

struct Layout {
  // Takes the features with their Dataset's fields set, and orders and places them.
  explicit Layout(std::vector<Feature> described);
  // A layout in which only these of the held features have a place. All keep their numbers.
  Layout Narrowed(const std::vector<uint8_t>& kept) const;

  std::vector<Feature> features;  // Those that are held come first.
  std::vector<Group> groups;      // Those of one byte a bin come first.
  std::vector<int> feature_of_inner;
  std::vector<int> feature_of_segment;   // A segment is numeric bins that one thread searches.
  std::vector<int> feature_of_category;  // For each bin of each categorical feature.
  std::vector<int> categorical_features;
  int held = 0;  // In a narrowed layout, this still counts the features that were left out.
  int byte_groups = 0;
  int cells = 0;
  int row_bytes = 0;

 private:
  Layout() = default;
  void Place();
  void AddGroup(const int* members, int count, bool wide);
};

}  // namespace lightgbm_spark
