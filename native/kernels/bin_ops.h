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

// Stores a dense block, with a thread for each held feature of each row. An input column has one
// byte a bin, or two with the low byte first.
struct PlaceColumns {
  BinRange to;
  const uint8_t* columns;
  const int* starts;  // The offset of each column in `columns`, followed by the total size.
  const int* column_of_feature;
  int rows;

  PORTABLE void operator()(int64_t index) const {
    const int row = static_cast<int>(index) / to.held, at = static_cast<int>(index) % to.held;
    const int column = column_of_feature[at];
    const uint8_t* bins = columns + starts[column];
    const bool is_narrow = starts[column + 1] - starts[column] == rows;
    to.Set(to.features[at], row, is_narrow ? bins[row] : bins[2 * row] | bins[2 * row + 1] << 8);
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

// Works like PlaceColumns, for a block of raw values as data/block/Values.scala stores them: a
// column has unsigned bytes or shorts, to which its offset is added, or floats, or doubles.
struct BinColumns {
  PlaceColumns block;
  const int* offsets;
  BinTables tables;

  PORTABLE void operator()(int64_t index) const {
    const BinRange& to = block.to;
    const int row = static_cast<int>(index) / to.held, at = static_cast<int>(index) % to.held;
    const Feature& feature = to.features[at];
    to.Set(feature, row, tables.BinOf(feature, Value(block.column_of_feature[at], row)));
  }

  PORTABLE double Value(int column, int row) const {
    const uint8_t* values = block.columns + block.starts[column];
    const int bytes = block.starts[column + 1] - block.starts[column];
    if (bytes == block.rows) return values[row] + offsets[column];
    if (bytes == 2 * block.rows) return Unaligned<uint16_t>(values, row) + offsets[column];
    return bytes == 4 * block.rows ? Unaligned<float>(values, row) : Unaligned<double>(values, row);
  }

  template <class T>
  PORTABLE static T Unaligned(const uint8_t* values, int row) {
    T value;
    memcpy(&value, values + row * sizeof(T), sizeof(T));
    return value;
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

// Stores a sparse (CSR) block, with a thread for each row.
struct PlaceSparseRows {
  BinRange to;
  const int *row_starts, *columns, *bins;
  const int* feature_of_column;  // -1 for a column that cannot be split.

  PORTABLE void operator()(int64_t row) const {
    for (int cell = row_starts[row]; cell < row_starts[row + 1]; ++cell) {
      const int at = feature_of_column[columns[cell]];
      if (at >= 0) to.Set(to.features[at], row, bins[cell]);
    }
  }
};

}  // namespace lightgbm_spark
