// Passes a Worker to the two factories through which LightGBM creates a booster. Their arguments
// cannot be extended, so it goes through a thread-local that is set only during one call.
#pragma once

#include "boosting/worker.h"

namespace lightgbm_spark {

class HandOver {
 public:
  explicit HandOver(const Worker& worker) { current_ = &worker; }
  HandOver(const HandOver&) = delete;
  ~HandOver() { current_ = nullptr; }

  // Returns the worker being passed, or a default one within a plain LGBM_BoosterCreate.
  static Worker Current() { return current_ ? *current_ : Worker{}; }

 private:
  static inline thread_local const Worker* current_ = nullptr;
};

}  // namespace lightgbm_spark
