// LightGBM creates a booster through two factories, whose arguments we cannot extend. So the worker
// reaches them through a thread-local, which is set only for the length of one call.
#pragma once

#include "boosting/worker.h"

namespace lightgbm_spark {

class HandOver {
 public:
  explicit HandOver(const Worker& worker) { current_ = &worker; }
  HandOver(const HandOver&) = delete;
  ~HandOver() { current_ = nullptr; }

  // The worker that is being handed over, or a default one within a plain LGBM_BoosterCreate.
  static Worker Take() { return current_ ? *current_ : Worker{}; }

 private:
  static inline thread_local const Worker* current_ = nullptr;
};

}  // namespace lightgbm_spark
