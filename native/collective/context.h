// The state that all parts of one booster share: its device and its communicator.
#pragma once

#include <memory>
#include <utility>

#include "collective/communicator.h"
#include "kernels/buffer.h"

namespace lightgbm_spark {

struct Context : Device {
  Context(std::unique_ptr<Kernels> kernels, Communicator communicator)
      : Device{std::move(kernels)}, communicator(std::move(communicator)) {}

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
