// Buffer is a typed array on the device. It owns the learner's device memory and frees it.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "kernels/kernels.h"

namespace lightgbm_spark {

// A worker's device. Buffers share ownership of it, so it stays open until the last one is freed.
struct Device {
  std::unique_ptr<Kernels> kernels;
  size_t held_bytes = 0;

  [[noreturn]] void ThrowTooSmall(size_t bytes, const std::string& purpose) const {
    const auto mib = [](size_t n) { return std::to_string(DivideUp(n, 1 << 20)) + " MiB"; };
    throw std::runtime_error("The CUDA Tree Learner needs " + mib(bytes) + " for " + purpose +
                             ", beside the " + mib(held_bytes) + " that it holds, but the " +
                             kernels->DeviceName() + " has " + mib(kernels->FreeBytes()) +
                             " free. Use fewer rows, features or bins, or a larger GPU.");
  }
};

using DevicePtr = std::shared_ptr<Device>;

inline DevicePtr OpenDevice(int gpu, Priority priority = Priority::kNormal) {
  return std::make_shared<Device>(Device{OpenKernels(gpu, priority)});
}

template <class T>
class Buffer {
 public:
  // `purpose` names the contents in the out-of-memory error, such as "the gradients".
  Buffer(DevicePtr device, const char* purpose, size_t count = 0)
      : device_(std::move(device)), purpose_(purpose) {
    Reserve(count);
  }
  Buffer(DevicePtr device, const char* purpose, const std::vector<T>& values)
      : Buffer(std::move(device), purpose) {
    Assign(values);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { Release(); }

  T* data() const { return data_; }
  Kernels& kernels() const { return *device_->kernels; }
  size_t capacity() const { return capacity_; }

  // Makes room for `count` values, and keeps the contents.
  void Reserve(size_t count) {
    if (count <= capacity_) return;
    T* larger = static_cast<T*>(device_->kernels->Allocate(count * sizeof(T)));
    if (!larger) device_->ThrowTooSmall(count * sizeof(T), purpose_);
    device_->held_bytes += count * sizeof(T);
    Buffer old(device_, purpose_);
    old.data_ = std::exchange(data_, larger);
    old.capacity_ = std::exchange(capacity_, count);
    if (old.data_) device_->kernels->Copy(data_, old.data_, old.capacity_ * sizeof(T));
  }

  // Works like Reserve but drops the contents, so the old and the new memory are never both held.
  void ReserveScratch(size_t count) {
    if (count > capacity_) Release();
    Reserve(count);
  }

  // Works like Reserve but at least doubles the capacity, for buffers that grow a little at a time.
  void Grow(size_t count) {
    if (count > capacity_) Reserve(Max(count, 2 * capacity_));
  }

  void Write(size_t at, const T* values, size_t count) {
    if (count > 0) device_->kernels->Upload(data_ + at, values, count * sizeof(T));
  }
  void Assign(const T* values, size_t count) {
    Grow(count);
    Write(0, values, count);
  }
  void Assign(const std::vector<T>& values) { Assign(values.data(), values.size()); }
  // Makes room for `count` values and sets all their bits to 0.
  void AssignZeros(size_t count) {
    Grow(count);
    if (count > 0) device_->kernels->Zero(data_, count * sizeof(T));
  }
  void ReadInto(T* values, size_t count) const {
    if (count > 0) device_->kernels->Download(values, data_, count * sizeof(T));
  }
  std::vector<T> Read(size_t count) const {
    std::vector<T> values(count);
    ReadInto(values.data(), count);
    return values;
  }

 private:
  void Release() noexcept {
    if (!data_) return;
    device_->kernels->Free(std::exchange(data_, nullptr));
    device_->held_bytes -= std::exchange(capacity_, 0) * sizeof(T);
  }

  DevicePtr device_;
  const char* purpose_;
  T* data_ = nullptr;
  size_t capacity_ = 0;
};

// Runs a reduction into `totals`, and waits for its result.
inline Totals Reduce(int64_t count, const Reduction& reduction, Buffer<Totals>* totals) {
  totals->AssignZeros(1);
  totals->kernels().Reduce(count, reduction, totals->data());
  return totals->Read(1)[0];
}

}  // namespace lightgbm_spark
