// LightGBM's bin finder spends most of its time sorting each feature's sample. CMakeLists.txt puts
// this file before its source, so that it gets a radix sort, which gives the same order.
#pragma once

#include <algorithm>

template <>
void std::stable_sort<double*>(double* first, double* last);
