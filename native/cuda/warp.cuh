// Helpers that the 32 threads of a warp call together.
#pragma once

namespace lightgbm_spark {

constexpr unsigned kWholeWarp = ~0u;

// Returns the sum of this lane's value and those of the lanes before it.
template <class T>
__device__ T RunningSumInWarp(T value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T earlier = __shfl_up_sync(kWholeWarp, value, distance);
    if (threadIdx.x % 32 >= distance) value += earlier;
  }
  return value;
}

}  // namespace lightgbm_spark
