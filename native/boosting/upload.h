// From LightGBM's Dataset to the device.
#pragma once

#include <LightGBM/dataset.h>

#include "core/layout.h"
#include "kernels/buffer.h"

namespace lightgbm_spark {

Layout LayoutOf(const LightGBM::Dataset& dataset, const Team& team);

// The bins that this thread has put on a device.
int64_t& BinBytesOfThread();

// Every held cell of a Dataset as its own bin, however LightGBM has stored or bundled it.
class DeviceRows {
 public:
  DeviceRows(const DevicePtr& device, const LightGBM::Dataset& dataset, const Layout& layout);

  BinView view() const { return {bytes_.data(), rows_}; }

 private:
  int64_t rows_;
  Buffer<uint8_t> bytes_;
};

}  // namespace lightgbm_spark
