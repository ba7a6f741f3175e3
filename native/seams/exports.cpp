// What the library exports beside LightGBM's C API.
#include <LightGBM/c_api.h>

#include <cstdio>
#include <exception>

#include "boosting/settings.h"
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

// How many nodes, from 1 to 32, the calling thread's later fits open at once.
LIGHTGBM_C_EXPORT void LGBM_SparkSetWaveWidth(int width) { lightgbm_spark::SetWaveWidth(width); }
