// What the library exports beside LightGBM's C API.
#include <LightGBM/c_api.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "boosting/journal.h"
#include "boosting/settings.h"
#include "boosting/upload.h"
#include "kernels/kernels.h"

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

// How many nodes, from 1 to 32, the calling thread's later fits open at once.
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

// The bytes of bins that the calling thread has put on a device since it last asked.
LIGHTGBM_C_EXPORT int64_t LGBM_SparkTakeBinBytes() {
  return std::exchange(lightgbm_spark::BinBytesOfThread(), 0);
}
