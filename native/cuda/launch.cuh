// Launches kernels so that, on GPUs that can, the next one is set up while the last still runs. A
// small tree takes dozens of kernels of a few microseconds each, so the gaps between them count.
#pragma once

#include <cuda_runtime.h>

namespace lightgbm_spark {

// Every kernel must call this before it touches global memory.
__device__ inline void AwaitEarlierKernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct LaunchShape {
  dim3 blocks;
  int threads;
  int shared_bytes = 0;
};

// `overlaps` may be set only if the kernel was compiled for compute capability 9.0 or later.
template <class... Parameters, class... Arguments>
cudaError_t LaunchKernel(void (*kernel)(Parameters...), LaunchShape shape, cudaStream_t stream,
                         bool overlaps, const Arguments&... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = shape.blocks;
  config.blockDim = shape.threads;
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = stream;
  config.attrs = &attribute;
  config.numAttrs = overlaps;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace lightgbm_spark
