// What the library exports beside LightGBM's C API.
#include <LightGBM/c_api.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "boosting/bin_store.h"
#include "boosting/journal.h"
#include "boosting/settings.h"
#include "kernels/kernels.h"

namespace {

// Null, or why the call failed. LightGBM's last error can be set only from its own unit.
template <class Call>
const char* ErrorOf(Call call) {
  thread_local std::string message;
  try {
    call();
    return nullptr;
  } catch (const std::exception& error) {
    return (message = error.what()).c_str();
  }
}

template <class Bins>
const char* Push(const LightGBM::Dataset* dataset, int first_row, int rows, Bins bins) {
  return ErrorOf([&] {
    const auto& store = lightgbm_spark::BinStoreOfThread();
    if (!store) throw std::logic_error("Bins were pushed before LGBM_SparkOpenBins.");
    store->Push(*dataset, first_row, rows, bins);
  });
}

}  // namespace

// The loader finds this text in the file, and so knows the library without running it.
LIGHTGBM_C_EXPORT const char* LGBM_SparkCapabilities() {
  return "lightgbm-spark library " LIGHTGBM_SPARK_VERSION ";";
}

// Writes the name of a GPU and returns 0, or writes why it cannot be used and returns -1.
LIGHTGBM_C_EXPORT int LGBM_SparkDeviceName(int device, int capacity, char* out) {
  try {
    std::snprintf(out, capacity, "%s", lightgbm_spark::OpenKernels(device)->DeviceName().c_str());
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(out, capacity, "%s", error.what());
    return -1;
  }
}

LIGHTGBM_C_EXPORT int LGBM_SparkDeviceCount() { return lightgbm_spark::CountDevices(); }

// How many nodes, from 1 to 256, the calling thread's later fits open at once.
LIGHTGBM_C_EXPORT void LGBM_SparkSetWaveWidth(int width) { lightgbm_spark::SetWaveWidth(width); }

// Makes the calling thread's later CUDA boosters one of `size` workers. The collectives are those
// of LGBM_NetworkInitWithFunctions, and set `*has_failed` if they fail. With no `columns` the
// workers hold consecutive rows, in the order of their ranks. Otherwise each has all rows, and
// reads only the columns that are not 0 in `held`. A `size` of 1 ends it.
LIGHTGBM_C_EXPORT void LGBM_SparkSetTeam(int size, int rank,
                                         lightgbm_spark::ReduceScatter reduce_scatter,
                                         lightgbm_spark::Allgather allgather, const int* has_failed,
                                         const uint8_t* held, int columns) {
  lightgbm_spark::TeamOfThread() = {size,      rank,       reduce_scatter,
                                    allgather, has_failed, {held, held + columns}};
}

// Makes the calling thread's next CUDA booster keep a journal, and take its first rounds from these
// numbers of an earlier one. A `count` below 0 ends it.
LIGHTGBM_C_EXPORT void LGBM_SparkSetJournal(const double* earlier, int64_t count) {
  using lightgbm_spark::Journal;
  lightgbm_spark::JournalOfThread() =
      count < 0 ? nullptr : std::make_shared<Journal>(std::vector(earlier, earlier + count));
}

// Returns how many numbers the journal has, and writes them if there is room.
LIGHTGBM_C_EXPORT int64_t LGBM_SparkReadJournal(int64_t capacity, double* out) {
  const auto& journal = lightgbm_spark::JournalOfThread();
  const int64_t count = journal ? journal->numbers().size() : 0;
  if (count > 0 && count <= capacity) std::copy_n(journal->numbers().begin(), count, out);
  return count;
}

// Opens a GPU for the calling thread's later CUDA boosters, so that bins can be pushed straight to
// it for Datasets with the features of this one. Set the team first. A null Dataset ends it.
// This and the two that follow return null, or why they failed.
LIGHTGBM_C_EXPORT const char* LGBM_SparkOpenBins(const LightGBM::Dataset* dataset, int gpu) {
  return ErrorOf([&] {
    lightgbm_spark::BinStoreOfThread() =
        dataset ? std::make_shared<lightgbm_spark::BinStore>(*dataset, gpu) : nullptr;
  });
}

LIGHTGBM_C_EXPORT const char* LGBM_SparkPushDenseBins(const LightGBM::Dataset* dataset,
                                                      int first_row, int rows, const uint8_t* bytes,
                                                      const int* starts) {
  return Push(dataset, first_row, rows, lightgbm_spark::DenseBins{bytes, starts});
}

LIGHTGBM_C_EXPORT const char* LGBM_SparkPushSparseBins(const LightGBM::Dataset* dataset,
                                                       int first_row, int rows,
                                                       const int* row_starts, const int* columns,
                                                       const int* bins) {
  return Push(dataset, first_row, rows, lightgbm_spark::SparseBins{row_starts, columns, bins});
}

// The bytes of bins that the calling thread has put on a device since it last asked.
LIGHTGBM_C_EXPORT int64_t LGBM_SparkTakeBinBytes() {
  return std::exchange(lightgbm_spark::BinBytesOfThread(), 0);
}
