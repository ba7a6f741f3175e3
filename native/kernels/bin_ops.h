// Operations that write blocks of binned rows into the device's layout, or copy columns out of it.
#pragma once

#include "kernels/row_ops.h"

namespace lightgbm_spark {

struct BinRange {
  uint8_t* bytes;
  int64_t all_rows, first_row;
  const Feature* features;
  int held;

  PORTABLE void Set(const Feature& feature, int64_t row, int bin) const {
    uint8_t* cell = bytes + feature.column.Offset(first_row + row, all_rows);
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

// Sets each held feature of each row to the bin of the value 0, before PlaceSparseRows runs.
struct PlaceZeros {
  BinRange to;

  PORTABLE void operator()(int64_t index) const {
    const Feature& feature = to.features[index % to.held];
    to.Set(feature, index / to.held, feature.zero_bin);
  }
};

// Makes a column-major copy of data that has a single group, with a thread for each row.
struct CopyColumns {
  BinView bins;
  int stride, features;
  uint8_t* columns;

  PORTABLE void operator()(int64_t row) const {
    for (int at = 0; at < features; ++at)
      columns[at * bins.rows + row] = bins.bytes[row * stride + at];
  }
};

// Copies some columns into the groups of a narrowed layout, for the rows of the bag. The 32 threads
// of a tile copy 32 rows of a group, a word of four features at a time.
struct GatherColumns {
  BinView from;
  Bag bag;
  const Group* groups;
  const Column* sources;  // The source column for each of a group's 32 lanes. Padding repeats one.
  uint8_t* to;

  PORTABLE int64_t Tiles() const { return DivideUp(from.rows, 32); }

  PORTABLE void operator()(int64_t index) const {
    const auto [group, tile] = Divide(index / 32, static_cast<int>(Tiles()));
    const Column target = groups[group].column;
    const int words = Max(1, target.stride / 4), lane = static_cast<int>(index % 32);
    const int word = lane & (words - 1), step = 32 / words;
    const int64_t first = int64_t{tile} * 32 + lane / words;
    const Column* own = sources + group * kGroupFeatures + 4 * word;
    if (target.wide) {
      if (first >= from.rows) return;
      *reinterpret_cast<uint16_t*>(to + target.Offset(first, from.rows)) = from.Get(*own, first);
      return;
    }
    const Column a = own[0], b = own[1], c = own[2], d = own[3];
    // All loads come before the first store, so that they are in flight together.
    uint32_t values[kGroupFeatures / 4];
    FULLY_UNROLLED
    for (int n = 0; n < kGroupFeatures / 4; ++n) {
      const int64_t row = first + n * step;
      const auto bin = [&](const Column& column) -> uint32_t {
        return from.bytes[column.Offset(row, from.rows)];
      };
      const bool is_wanted = n < words && row < from.rows && bag.Has(row);
      values[n] = is_wanted ? bin(a) | bin(b) << 8 | bin(c) << 16 | bin(d) << 24 : 0;
    }
    FULLY_UNROLLED
    for (int n = 0; n < kGroupFeatures / 4; ++n) {
      const int64_t row = first + n * step;
      if (n < words && row < from.rows)
        *reinterpret_cast<uint32_t*>(to + target.Offset(row, from.rows) + 4 * word) = values[n];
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
