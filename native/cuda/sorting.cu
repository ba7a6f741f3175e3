#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/sorting.cuh"

namespace lightgbm_spark {

cudaError_t SortPairs(void* scratch, size_t* bytes, double* keys, float* values, int count,
                      int* sorted_at, cudaStream_t stream) {
  cub::DoubleBuffer<double> both_keys(keys, keys + count);
  cub::DoubleBuffer<float> both_values(values, values + count);
  const cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, *bytes, both_keys,
                                                             both_values, count, 0, 64, stream);
  *sorted_at = both_keys.selector * count;
  return status;
}

cudaError_t RunningSums(void* scratch, size_t* bytes, int64_t* values, int count,
                        cudaStream_t stream) {
  return cub::DeviceScan::InclusiveSum(scratch, *bytes, values, values, count, stream);
}

}  // namespace lightgbm_spark
