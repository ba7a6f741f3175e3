// Builds 64-bit sums with 32-bit atomics in shared memory, which are several times faster than
// 64-bit ones.
#pragma once

#include "kernels/wave.h"

namespace lightgbm_spark {

__device__ inline void AddGlobal(int64_t* cell, int64_t value) {
  if (value != 0) AtomicAdd(cell, value);
}

// These two do what FixedGradients::Of does, in two steps, so that a load can be started long
// before its result is needed. A quantized gradient travels as the bits of the first float.
template <bool kIsQuantized>
__device__ Gradient LoadGradient(const FixedGradients& gradients, int row) {
  if (!kIsQuantized) return gradients.floats[row];
  return {__uint_as_float(reinterpret_cast<const uint16_t*>(gradients.quantized)[row]), 0};
}

template <bool kIsQuantized>
__device__ Sums FixLoaded(const FixedGradients& gradients, Gradient loaded) {
  if (!kIsQuantized) return gradients.scale.Fix(loaded);
  const unsigned bits = __float_as_uint(loaded.g);
  return {static_cast<int8_t>(bits), bits >> 8};
}

// Shared words start at the middle of their range. A sum of values of both signs stays near its
// start, so from 0 it would wrap around all the time.
constexpr unsigned kMiddle = 1u << 31;

// Sets at least `count` words of the block's shared memory to kMiddle, in runs of four.
__device__ inline unsigned* ClearedWords(int count) {
  extern __shared__ uint4 runs[];
  for (int at = threadIdx.x; 4 * at < count; at += blockDim.x)
    runs[at] = {kMiddle, kMiddle, kMiddle, kMiddle};
  __syncthreads();
  return reinterpret_cast<unsigned*>(runs);
}

__device__ inline int64_t SumIn(unsigned word) { return int64_t{word} - kMiddle; }

constexpr int64_t kHighUnit = int64_t{1} << 32;

// A 64-bit value whose low half is added to up to 32 words of shared memory. The high half and any
// carry, which seldom add up to anything, are added elsewhere afterwards. Carries are collected as
// bits, because a branch on each atomic's result would make the next atomic wait.
struct Addend {
  int64_t value;
  unsigned carries = 0;  // A bit for each word. The lowest belongs to the word added last.

  __device__ void AddTo(unsigned* word) {
    const unsigned low = static_cast<unsigned>(value), before = atomicAdd(word, low);
    // The compiler would take five instructions for these two.
    asm("{ .reg .u32 sum; add.cc.u32 sum, %1, %2; addc.u32 %0, %0, %0; }"
        : "+r"(carries)
        : "r"(before), "r"(low));
  }
  // Returns what is still to be added for a word, in units of kHighUnit.
  __device__ int Rest(int bit) const {
    return static_cast<int>(value >> 32) + (carries >> bit & 1);
  }
  // Returns a mask of the words for which Rest is not 0.
  __device__ unsigned WithRest() const {
    return value >> 32 == 0 ? carries : value >> 32 == -1 ? ~carries : ~0u;
  }
};

}  // namespace lightgbm_spark
