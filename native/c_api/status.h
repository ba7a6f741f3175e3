// Gives our exported functions the convention of LightGBM's own: a function returns 0, or it
// returns -1 and LGBM_GetLastError says why.
#pragma once

#include <LightGBM/c_api.h>

#include <cstdio>
#include <exception>

namespace lightgbm_spark {

template <class Call>
int StatusOf(Call call) {
  try {
    call();
    return 0;
  } catch (const std::exception& error) {
    // LGBM_SetLastError is inline, so here it would write to a buffer that LGBM_GetLastError never
    // reads.
    constexpr size_t kErrorBytes = 512;
    std::snprintf(const_cast<char*>(LGBM_GetLastError()), kErrorBytes, "%s", error.what());
    return -1;
  }
}

}  // namespace lightgbm_spark
