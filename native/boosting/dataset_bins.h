// Reads the features and the bins out of LightGBM's Dataset.
#pragma once

#include <LightGBM/dataset.h>

#include <vector>

#include "collective/communicator.h"
#include "core/layout.h"

namespace lightgbm_spark {

Layout LayoutOf(const LightGBM::Dataset& dataset, const Communicator& communicator);

// The arrays of BinTables.
struct BinKeys {
  BinKeys(const LightGBM::Dataset& dataset, const Layout& layout);

  std::vector<int> starts{0}, bins;
  std::vector<double> keys;
};

// The bytes that ReadPiece writes for each row.
inline int BinBytes(const Feature& feature) { return feature.bins > kByteBins ? 2 : 1; }

void ReadPiece(const LightGBM::Dataset& dataset, const Feature& feature, int first_row, int rows,
               uint8_t* out);

}  // namespace lightgbm_spark
