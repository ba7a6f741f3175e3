// CUB's algorithms, in a unit of their own since they are slow to compile. As with CUB's own, a
// call with no `scratch` only says how many bytes of it are needed.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace lightgbm_spark {

// Each array has room for twice the count. `sorted_at` becomes 0 or the count.
cudaError_t SortPairs(void* scratch, size_t* bytes, double* keys, float* values, int count,
                      int* sorted_at, cudaStream_t stream);

cudaError_t RunningSums(void* scratch, size_t* bytes, int64_t* values, int count,
                        cudaStream_t stream);

}  // namespace lightgbm_spark
