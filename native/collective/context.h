// The state that all parts of one booster share: its device and its communicator.
#pragma once

#include <memory>
#include <utility>

#include "collective/communicator.h"
#include "kernels/buffer.h"

namespace lightgbm_spark {

struct Context : Device {
  Context(int gpu, Communicator communicator)
      : Device{OpenKernels(gpu)}, gpu(gpu), communicator(std::move(communicator)) {}

  int gpu;
  Communicator communicator;

  // Turns the result of a reduction over this worker's rows into the result over all rows.
  Totals OverAllRows(const Totals& own) const {
    if (!communicator.SplitsRows()) return own;
    Totals all{};
    for (const Totals& totals : communicator.Allgather<Totals>({own})) all.Add(totals);
    return all;
  }
};

using ContextPtr = std::shared_ptr<Context>;

}  // namespace lightgbm_spark
