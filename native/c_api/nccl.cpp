// The exported functions with which the JVM connects its workers through NCCL. Each takes the path
// of NCCL's library, or a file name for the system to search.
#include "collective/nccl.h"

#include "boosting/worker.h"
#include "c_api/status.h"

using lightgbm_spark::NcclId;
using lightgbm_spark::NcclLibrary;
using lightgbm_spark::StatusOf;
using lightgbm_spark::Worker;

LIGHTGBM_C_EXPORT int LGBM_SparkNcclVersion(const char* path, int64_t* out) {
  return StatusOf([&] { *out = NcclLibrary(path).version; });
}

// One worker creates the id, and passes it to the others.
LIGHTGBM_C_EXPORT int LGBM_SparkNcclCreateId(const char* path, NcclId* out) {
  return StatusOf([&] {
    const NcclLibrary library(path);
    library.Check(library.GetUniqueId(out));
  });
}

// All workers call this together, before they open their bins or create a booster. It fails if NCCL
// keeps it waiting for `seconds`. collective/communicator.h describes the last two arguments.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerConnectNccl(Worker* worker, const char* path,
                                                  const NcclId* id, int gpu, double seconds,
                                                  int shares_processes,
                                                  lightgbm_spark::WatchFunction watch) {
  return StatusOf([&] {
    worker->communicator.watch = watch;
    worker->communicator.shares_processes = shares_processes;
    worker->communicator.ConnectNccl(NcclLibrary(path), *id, gpu, seconds);
  });
}

// Undoes that call, for a worker whose peers have not connected.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerDisconnectNccl(Worker* worker) {
  worker->communicator.nccl.reset();
  return 0;
}

LIGHTGBM_C_EXPORT int LGBM_SparkWorkerGetNcclTraffic(const Worker* worker,
                                                     lightgbm_spark::Nccl::Traffic* out) {
  const auto& nccl = worker->communicator.nccl;
  *out = nccl ? nccl->traffic() : lightgbm_spark::Nccl::Traffic{};
  return 0;
}
