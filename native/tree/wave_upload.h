// Sends the arrays that a wave's kernels read to the device in a single copy, because even the
// smallest copy takes as long as a kernel launch.
#pragma once

#include <cstring>
#include <vector>

#include "collective/context.h"

namespace lightgbm_spark {

class WaveUpload {
 public:
  explicit WaveUpload(const ContextPtr& context) : on_device_(context, "the nodes of a wave") {}

  // Returns the array's offset, which At turns into a device address after Send.
  template <class T>
  size_t Add(const std::vector<T>& values) {
    const size_t place = bytes_.size(), size = values.size() * sizeof(T);
    bytes_.resize(place + DivideUp(size, 16) * 16);
    if (size > 0) std::memcpy(&bytes_[place], values.data(), size);
    return place;
  }

  void Send() {
    on_device_.Assign(bytes_);
    bytes_.clear();
  }

  template <class T>
  T* At(size_t place) const {
    return reinterpret_cast<T*>(on_device_.data() + place);
  }

 private:
  std::vector<uint8_t> bytes_;
  Buffer<uint8_t> on_device_;
};

}  // namespace lightgbm_spark
