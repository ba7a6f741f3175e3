// The kernels that run the portable operations: maps, block maps and reductions.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/shared_sums.cuh"
#include "cuda/warp.cuh"
#include "kernels/kernels.h"

namespace lightgbm_spark {

constexpr int kMapThreads = 128, kReduceThreads = 256;

// A thread takes `each` indices, since the GPU cannot start blocks as fast as light ones finish.
template <class Op>
__global__ void __launch_bounds__(kMapThreads)
    MapKernel(int64_t count, int each, const __grid_constant__ Op op) {
  AwaitEarlierKernel();
  const int64_t first = int64_t{kMapThreads} * each * blockIdx.x + threadIdx.x;
  const int64_t end = Min(count, first + kMapThreads * each);
#pragma unroll 1
  for (int64_t index = first; index < end; index += kMapThreads) op(index);
}

template <class Op>
__global__ void __launch_bounds__(kBlockThreads, 3) BlockKernel(const __grid_constant__ Op op) {
  __shared__ alignas(16) unsigned char scratch[sizeof(typename Op::Scratch)];
  AwaitEarlierKernel();
  op(blockIdx.x, *reinterpret_cast<typename Op::Scratch*>(scratch));
}

template <class Op>
__global__ void __launch_bounds__(kReduceThreads)
    ReduceKernel(int64_t count, const __grid_constant__ Op op, Totals* result) {
  __shared__ Totals of_warps[kReduceThreads / 32];
  AwaitEarlierKernel();
  Totals own{};
#pragma unroll 4
  for (int64_t index = int64_t{kReduceThreads} * blockIdx.x + threadIdx.x; index < count;
       index += int64_t{kReduceThreads} * gridDim.x) {
    own.Add(op(index));
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    Totals other;
    for (int n = 0; n < Totals::kSums; ++n)
      other.sums[n] = __shfl_down_sync(kWholeWarp, own.sums[n], distance);
    for (int n = 0; n < Totals::kMaxima; ++n)
      other.maxima[n] = __shfl_down_sync(kWholeWarp, own.maxima[n], distance);
    own.Add(other);
  }
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < kReduceThreads / 32; ++warp) own.Add(of_warps[warp]);
  for (int n = 0; n < Totals::kSums; ++n) AddGlobal(&result->sums[n], own.sums[n]);
  for (int n = 0; n < Totals::kMaxima; ++n) {
    if (own.maxima[n] != 0) atomicMax(&result->maxima[n], own.maxima[n]);
  }
}

}  // namespace lightgbm_spark
