// Collective operations among the workers of a fit. In a row split (data parallel), each worker has
// a range of the rows. In a column split (feature parallel), each has all rows of some columns. A
// worker that trains alone has a communicator of size 1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "collective/nccl.h"

namespace lightgbm_spark {

// Two collectives, as LGBM_NetworkInitWithFunctions takes them. Sizes are in bytes.
using Reducer = void (*)(const char* from, char* into, int type_size, int32_t size);
using ReduceScatterFunction = void (*)(char* in, int32_t in_size, int type_size,
                                       const int32_t* starts, const int32_t* sizes, int blocks,
                                       char* out, int32_t out_size, const Reducer& reducer);
using AllgatherFunction = void (*)(char* in, int32_t in_size, const int32_t* starts,
                                   const int32_t* sizes, int blocks, char* out, int32_t out_size);

// Sends each other worker r the bytes of `in` from bounds[r] to before bounds[r + 1]. What worker r
// sends to this one has at most `room` bytes, and is put at `out + r * room`.
using AllToAllFunction = void (*)(const void* in, const int32_t* bounds, void* out, int32_t room);

// Reports for how many seconds NCCL has been waiting, or its error. This counts as a collective
// that fails if the worker should wait no longer.
using WatchFunction = void (*)(double seconds, const char* error);

// How many rows, or queries, the workers of lower rank hold, and how many all workers hold.
struct Span {
  int64_t before, all;
};

// Returns the size as a collective takes it, and throws if it is too large.
int32_t ExchangedBytes(int64_t bytes);

// Every worker must make the same calls in the same order. A failed exchange throws.
struct Communicator {
  int size = 1, rank = 0;
  ReduceScatterFunction reduce_scatter = nullptr;
  AllgatherFunction allgather = nullptr;
  AllToAllFunction all_to_all = nullptr;
  const int* has_failed = nullptr;  // A collective sets this if it fails, since it returns nothing.
  // With a column split, which of the user's columns this worker holds. Otherwise empty.
  std::vector<uint8_t> held_columns;
  // If this is set, it carries histograms and the rows' sides. All else takes the collectives
  // above.
  std::shared_ptr<Nccl> nccl{};
  WatchFunction watch = nullptr;
  bool shares_processes = false;  // Whether any two of the workers are in one process.

  bool SplitsRows() const { return size > 1 && held_columns.empty(); }
  bool SplitsColumns() const { return size > 1 && !held_columns.empty(); }
  bool Holds(int column) const { return !SplitsColumns() || held_columns.at(column); }

  // Returns the values of all workers in the order of their ranks. Each must give equally many.
  template <class T>
  std::vector<T> Allgather(const std::vector<T>& own) const {
    static_assert(std::is_trivially_copyable_v<T>);
    if (size == 1) return own;
    std::vector<T> all(own.size() * size);
    AllgatherBytes(own.data(), own.size() * sizeof(T), all.data());
    return all;
  }

  // SpanOf, AllreduceSum and InRowOrder combine the rows of different workers. In a column split
  // every worker has all rows, so they exchange nothing.
  Span SpanOf(int own) const;
  void AllreduceSum(std::vector<int64_t>* values) const;
  // Runs `step` on one worker after the other, each from the values that the one before it left.
  // So a sum in floating point is that of a single pass over all rows.
  template <class Step>
  void InRowOrder(std::vector<double>* values, Step step) const {
    if (!SplitsRows()) return step();
    for (int turn = 0; turn < size; ++turn) {
      if (turn == rank) step();
      Broadcast(turn, values);
    }
  }

  // Calls `all_to_all`, for messages whose sizes only their senders know.
  void AllToAll(const void* in, const std::vector<int32_t>& bounds, void* out, int32_t room) const;
  // Adds up the words of all workers, in either split. A sum that overflows wraps around.
  void AllreduceWords(void* words, int64_t count) const;

  void ConnectNccl(const NcclLibrary& library, const NcclId& id, int gpu, double max_seconds);
  // Calls Nccl::Exchange. Every worker must receive from all others.
  void ExchangeOnDevices(const std::vector<Nccl::Part>& parts, const Nccl::Then& then = {}) const;

 private:
  void AllgatherBytes(const void* own, size_t bytes, void* all) const;
  void Broadcast(int owner, std::vector<double>* values) const;
  void AllgatherWords(void* own, const std::vector<int64_t>& starts, void* all) const;
  void Watch(double seconds) const;
  void Check() const;
};

}  // namespace lightgbm_spark
