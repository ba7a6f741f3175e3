// Passes a list of rows to DeviceBoosting::GetPredictAt. LightGBM's C API keeps its boosters to
// itself, and its call has no argument for them.
#pragma once

#include <utility>
#include <vector>

namespace lightgbm_spark {

// While one of these lives, its thread gets the predictions of its rows alone.
struct SelectedRows {
  explicit SelectedRows(std::vector<int> selected) : rows(std::move(selected)) { current = this; }
  SelectedRows(const SelectedRows&) = delete;
  ~SelectedRows() { current = nullptr; }

  static inline thread_local const SelectedRows* current = nullptr;
  const std::vector<int> rows;
};

}  // namespace lightgbm_spark
