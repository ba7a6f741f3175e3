// What LightGBM's CUDA sources need of NCCL in order to compile.
//
// They call NCCL only with num_gpu > 1, which a fit refuses: Spark gives a worker one GPU. So the
// tests need not install it.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

enum ncclResult_t { ncclSuccess, ncclInvalidUsage };
enum ncclDataType_t { ncclInt32, ncclInt64, ncclFloat32, ncclFloat64 };
enum ncclRedOp_t { ncclSum, ncclMax, ncclMin };
struct ncclUniqueId {};
using ncclComm_t = struct ncclComm*;

inline const char* ncclGetErrorString(ncclResult_t) {
  return "this lib_lightgbm was built for one GPU a process; set num_gpu=1";
}
inline ncclResult_t ncclGetUniqueId(ncclUniqueId*) { return ncclInvalidUsage; }
inline ncclResult_t ncclCommInitRank(ncclComm_t*, int, ncclUniqueId, int) {
  return ncclInvalidUsage;
}
inline ncclResult_t ncclGroupStart() { return ncclInvalidUsage; }
inline ncclResult_t ncclGroupEnd() { return ncclInvalidUsage; }
inline ncclResult_t ncclAllReduce(const void*, void*, size_t, ncclDataType_t, ncclRedOp_t,
                                  ncclComm_t, cudaStream_t) {
  return ncclInvalidUsage;
}
