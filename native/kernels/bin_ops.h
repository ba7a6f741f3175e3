// Operations that write blocks of rows into the device's layout, or copy columns out of it.
#pragma once

#include <cstring>

#include "core/layout.h"

namespace lightgbm_spark {

struct BinRange {
  uint8_t* bytes;
  BinView view;  // Of the same bytes.
  int64_t first_row;
  const Feature* features;
  int held;

  PORTABLE void Set(const Feature& feature, int64_t row, int bin) const {
    uint8_t* cell = bytes + view.Offset(feature.column, first_row + row);
    if (feature.column.wide) {
      *reinterpret_cast<uint16_t*>(cell) = static_cast<uint16_t>(bin);
    } else {
      *cell = static_cast<uint8_t>(bin);
    }
  }
};

// Maps raw values to bins exactly as LightGBM's BinMapper does. Each held feature has a run of
// rising keys: the upper bounds of its bins, or its categories.
struct BinTables {
  const int* starts;
  const double* keys;
  const int* bins;  // The bin of each key.

  PORTABLE int BinOf(const Feature& feature, double value) const {
    if (value != value) {
      if (feature.categorical) return 0;
      if (feature.missing == Missing::kNaN) return feature.bins - 1;
      value = 0;
    }
    if (feature.categorical) value = trunc(value);
    int low = starts[feature.position], high = starts[feature.position + 1] - 1;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (keys[middle] < value) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return feature.categorical && keys[low] != value ? 0 : bins[low];
  }
};

// The held features, found by the columns of a pushed block.
struct BlockColumns {
  const Feature* features;
  const int* feature_of_column;  // -1 for a column that cannot be split.
  int count;
};

// A block of columns as data/block/Values.scala stores them: unsigned bytes or shorts, or floats,
// or doubles. It holds bins, unless it has `offsets` to add to the integers of each column.
struct DenseBlock {
  static constexpr int kPartColumns = 32;

  BlockColumns columns;
  const uint8_t* bytes;
  const int* starts;  // The position of each column in `bytes`, followed by the total size.
  const int* offsets;
  BinTables tables;
  int rows;

  PORTABLE int BinOf(const Feature& feature, int column, int row) const {
    const uint8_t* values = bytes + starts[column];
    const int size = starts[column + 1] - starts[column];
    if (size > 2 * rows) {
      return tables.BinOf(feature, size == 4 * rows ? Unaligned<float>(values, row)
                                                    : Unaligned<double>(values, row));
    }
    const int whole = size == rows ? values[row] : Unaligned<uint16_t>(values, row);
    return offsets ? tables.BinOf(feature, whole + offsets[column]) : whole;
  }

  PORTABLE int Parts() const { return static_cast<int>(DivideUp(columns.count, kPartColumns)); }

  template <class Use>
  PORTABLE void ForEachBin(int row, int part, Use use) const {
    const int end = Min(columns.count, (part + 1) * kPartColumns);
    for (int column = part * kPartColumns; column < end; ++column) {
      const int at = columns.feature_of_column[column];
      if (at >= 0) use(columns.features[at], BinOf(columns.features[at], column, row));
    }
  }

  template <class T>
  PORTABLE static T Unaligned(const uint8_t* values, int row) {
    T value;
    memcpy(&value, values + row * sizeof(T), sizeof(T));
    return value;
  }
};

// A block of bins in compressed sparse rows. An absent cell has the value 0.
struct SparseBlock {
  BlockColumns columns;
  const int *row_starts, *indices, *bins;

  PORTABLE int Parts() const { return 1; }

  template <class Use>
  PORTABLE void ForEachBin(int row, int, Use use) const {
    for (int cell = row_starts[row]; cell < row_starts[row + 1]; ++cell) {
      const int at = columns.feature_of_column[indices[cell]];
      if (at >= 0) use(columns.features[at], bins[cell]);
    }
  }
};

// Stores a dense block, with a thread for each held feature of each row.
struct PlaceColumns {
  BinRange to;
  DenseBlock block;
  const int* column_of_feature;

  PORTABLE void operator()(int64_t index) const {
    const auto [row, at] = Divide(index, to.held);
    to.Set(to.features[at], row, block.BinOf(to.features[at], column_of_feature[at], row));
  }
};

// Sets each held feature of each row to the bin of the value 0, before PlaceSparseRows runs.
struct PlaceZeros {
  BinRange to;

  PORTABLE void operator()(int64_t index) const {
    const Feature& feature = to.features[index % to.held];
    to.Set(feature, index / to.held, feature.zero_bin);
  }
};

// Copies the first `lanes` columns of one group from row order into column order, or back, with a
// thread for each row.
struct TransposeGroup {
  BinView from;
  int stride, lanes;
  uint8_t* to;

  PORTABLE void operator()(int64_t row) const {
    const BinView target{to, from.rows, !from.by_columns};
    for (int lane = 0; lane < lanes; ++lane) {
      const Column column{0, static_cast<uint8_t>(stride), static_cast<uint8_t>(lane), false};
      to[target.Offset(column, row)] = from.bytes[from.Offset(column, row)];
    }
  }
};

// Copies some columns, which are stored in column order, into the groups of a narrowed layout in
// row order. A thread copies 16 rows of four neighbouring lanes.
struct GatherColumns {
  static constexpr int kRows = 16, kWords = kGroupFeatures / 4;
  struct alignas(16) Run {
    uint32_t words[kRows / 4];
  };

  BinView from;
  const Group* groups;
  const Column* sources;  // The source column for each of a group's 32 lanes. Padding repeats one.
  uint8_t* to;

  PORTABLE int ThreadsOfGroup() const { return BinView::Pitch(from.rows) / kRows * kWords; }

  PORTABLE void operator()(int64_t index) const {
    const auto [group, thread] = Divide(index, ThreadsOfGroup());
    const Column target = groups[group].column;
    const int word = thread % kWords;
    const int64_t row = int64_t{thread / kWords} * kRows;
    const Column* own = sources + group * kGroupFeatures;
    const auto source = [&](int lane) {
      return reinterpret_cast<const Run*>(from.bytes + from.Offset(own[lane], row));
    };
    uint8_t* start = to + BinView{to, from.rows}.Offset(target, row);
    if (target.wide && word < 2) reinterpret_cast<Run*>(start)[word] = source(0)[word];
    if (target.wide || 4 * word >= target.stride) return;

    const Run a = *source(4 * word), b = *source(4 * word + 1);
    const Run c = *source(4 * word + 2), d = *source(4 * word + 3);
    FULLY_UNROLLED
    for (int n = 0; n < kRows; ++n) {
      const auto bin = [&](const Run& run) { return run.words[n / 4] >> n % 4 * 8 & 255; };
      reinterpret_cast<uint32_t*>(start + n * target.stride)[word] =
          bin(a) | bin(b) << 8 | bin(c) << 16 | bin(d) << 24;
    }
  }
};

// Stores a sparse block, with a thread for each row.
struct PlaceSparseRows {
  BinRange to;
  SparseBlock block;

  PORTABLE void operator()(int64_t row) const {
    block.ForEachBin(static_cast<int>(row), 0,
                     [&](const Feature& feature, int bin) { to.Set(feature, row, bin); });
  }
};

}  // namespace lightgbm_spark
