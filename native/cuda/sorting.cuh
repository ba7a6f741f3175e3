// Wrappers for CUB's sort and prefix sum, in their own translation unit because they are slow to
// compile. As in CUB, a call with a null `scratch` only reports how many bytes of it are needed.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace lightgbm_spark {

// Each array must have room for twice the count. The result starts at `sorted_at`: 0 or the count.
cudaError_t SortPairs(void* scratch, size_t* bytes, double* keys, float* values, int count,
                      int* sorted_at, cudaStream_t stream);

cudaError_t RunningSums(void* scratch, size_t* bytes, int64_t* values, int count,
                        cudaStream_t stream);

}  // namespace lightgbm_spark
