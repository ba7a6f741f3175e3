// The state that one worker of a Spark fit gives to its boosters, beyond LightGBM's parameters.
#pragma once

#include <memory>

#include "boosting/bin_store.h"
#include "boosting/journal.h"
#include "collective/communicator.h"
#include "kernels/wave.h"

namespace lightgbm_spark {

// The default describes a booster that plain LightGBM creates: it trains alone, copies the bins out
// of its Datasets and keeps no journal.
struct Worker {
  Communicator communicator;
  std::shared_ptr<BinStore> bins;
  std::shared_ptr<Journal> journal;
  int wave_width = kMaxWaveWidth;  // The most nodes in a wave. It never changes the trees.
};

}  // namespace lightgbm_spark
