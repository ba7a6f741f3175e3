// The exported functions that describe the library, and those that train as one of several workers.
#include "boosting/worker.h"

#include <LightGBM/c_api.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <vector>

#include "boosting/selected_rows.h"
#include "c_api/hand_over.h"
#include "c_api/status.h"
#include "kernels/kernels.h"

using lightgbm_spark::StatusOf;
using lightgbm_spark::Worker;

namespace {

template <class Bins>
int Push(Worker* worker, const LightGBM::Dataset* dataset, int first_row, int rows, Bins bins) {
  return StatusOf([&] {
    if (!worker->bins) throw std::logic_error("Bins were pushed before LGBM_SparkWorkerOpenBins.");
    worker->bins->Push(*dataset, first_row, rows, bins);
  });
}

}  // namespace

// The loader searches the file for this text, and so recognises the library without running it.
LIGHTGBM_C_EXPORT const char* LGBM_SparkCapabilities() {
  return "lightgbm-spark library " LIGHTGBM_SPARK_VERSION ";";
}

LIGHTGBM_C_EXPORT int LGBM_SparkDeviceName(int device, int capacity, char* out) {
  return StatusOf([&] {
    std::snprintf(out, capacity, "%s", lightgbm_spark::OpenKernels(device)->DeviceName().c_str());
  });
}

LIGHTGBM_C_EXPORT int LGBM_SparkDeviceUuid(int device, int capacity, char* out) {
  return StatusOf([&] {
    std::snprintf(out, capacity, "%s", lightgbm_spark::OpenKernels(device)->DeviceUuid().c_str());
  });
}

LIGHTGBM_C_EXPORT int LGBM_SparkDeviceBytes(int device, int64_t* out) {
  return StatusOf([&] { *out = lightgbm_spark::OpenKernels(device)->TotalBytes(); });
}

// Returns the number of GPUs, and not a status.
LIGHTGBM_C_EXPORT int LGBM_SparkDeviceCount() { return lightgbm_spark::CountDevices(); }

LIGHTGBM_C_EXPORT int LGBM_SparkPinnedAllocate(int gpu, int64_t bytes, void** out) {
  return StatusOf([&] { *out = lightgbm_spark::AllocatePinned(gpu, bytes); });
}

LIGHTGBM_C_EXPORT int LGBM_SparkPinnedFree(void* memory) {
  lightgbm_spark::FreePinned(memory);
  return 0;
}

// Creates one of `size` workers. collective/communicator.h describes the collectives. They
// must set `*has_failed` if they fail, and a single worker needs none.
//
// With 0 `columns`, the workers hold consecutive ranges of rows in the order of their ranks.
// Otherwise each worker has all rows, and reads only the columns that are not 0 in `held`.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerCreate(int size, int rank,
                                             lightgbm_spark::ReduceScatterFunction reduce_scatter,
                                             lightgbm_spark::AllgatherFunction allgather,
                                             lightgbm_spark::AllToAllFunction all_to_all,
                                             const int* has_failed, const uint8_t* held,
                                             int columns, Worker** out) {
  return StatusOf([&] {
    auto worker = std::make_unique<Worker>();
    worker->communicator = {size,       rank,       reduce_scatter,        allgather,
                            all_to_all, has_failed, {held, held + columns}};
    *out = worker.release();
  });
}

// A booster shares what it needs of its worker, so the two can be freed in either order.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerFree(Worker* worker) {
  return StatusOf([&] { delete worker; });
}

// Sets how many nodes, from 1 to 256, the worker's later boosters open at once.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerSetWaveWidth(Worker* worker, int width) {
  worker->wave_width = std::clamp(width, 1, lightgbm_spark::kMaxWaveWidth);
  return 0;
}

// Makes the worker's next booster keep a journal. That booster first replays the `count` numbers
// of an earlier journal.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerStartJournal(Worker* worker, const double* earlier,
                                                   int64_t count) {
  return StatusOf([&] {
    worker->journal =
        std::make_shared<lightgbm_spark::Journal>(std::vector(earlier, earlier + count));
  });
}

// Sets `*count` to the length of the journal, and writes its numbers if `out` has room for them.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerGetJournal(const Worker* worker, int64_t capacity,
                                                 int64_t* count, double* out) {
  *count = worker->journal ? worker->journal->numbers().size() : 0;
  if (*count > 0 && *count <= capacity)
    std::copy_n(worker->journal->numbers().begin(), *count, out);
  return 0;
}

// Opens a GPU, so that the bins of Datasets with the features of this one can be pushed to it.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerOpenBins(Worker* worker, const LightGBM::Dataset* dataset,
                                               int gpu) {
  return StatusOf([&] {
    worker->bins = std::make_shared<lightgbm_spark::BinStore>(*dataset, gpu, worker->communicator);
  });
}

// With `offsets`, the block has raw values, which the GPU turns into bins.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerPushDenseBins(Worker* worker,
                                                    const LightGBM::Dataset* dataset, int first_row,
                                                    int rows, const uint8_t* bytes,
                                                    const int* starts, const int* offsets) {
  return Push(worker, dataset, first_row, rows, lightgbm_spark::DenseBins{bytes, starts, offsets});
}

LIGHTGBM_C_EXPORT int LGBM_SparkWorkerPushSparseBins(Worker* worker,
                                                     const LightGBM::Dataset* dataset,
                                                     int first_row, int rows, const int* row_starts,
                                                     const int* columns, const int* bins) {
  return Push(worker, dataset, first_row, rows,
              lightgbm_spark::SparseBins{row_starts, columns, bins});
}

// Sets `*out` to the bytes that the worker's bins take on its GPU.
LIGHTGBM_C_EXPORT int LGBM_SparkWorkerGetBinBytes(const Worker* worker, int64_t* out) {
  *out = worker->bins ? worker->bins->bytes() : 0;
  return 0;
}

// Does what LGBM_BoosterCreate does, for a booster that trains as this worker.
LIGHTGBM_C_EXPORT int LGBM_SparkBoosterCreate(const Worker* worker, DatasetHandle dataset,
                                              const char* parameters, BoosterHandle* out) {
  const lightgbm_spark::HandOver scope(*worker);
  return LGBM_BoosterCreate(dataset, parameters, out);
}

// Does what LGBM_BoosterGetPredict does for the training rows, but only for `count` of them.
LIGHTGBM_C_EXPORT int LGBM_SparkBoosterGetPredictOfRows(BoosterHandle booster, const int* rows,
                                                        int count, double* out) {
  const lightgbm_spark::SelectedRows scope({rows, rows + count});
  int64_t length;
  return LGBM_BoosterGetPredict(booster, 0, &length, out);
}
