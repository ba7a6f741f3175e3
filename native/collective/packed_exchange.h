// Adds the other workers' sums to some cells of this worker's histograms. The device packs the sums
// into few bits, and adds up what arrives, so the host only passes messages on.
#pragma once

#include <memory>
#include <vector>

#include "collective/context.h"
#include "collective/length_guess.h"

namespace lightgbm_spark {

// Numbers of this worker, and their sums over all workers.
struct Counts {
  std::vector<int> own;
  std::vector<int64_t> all;
};

// The three steps of an exchange follow each other in the order of their declarations.
class PackedExchange {
 public:
  // A wave's later batches have larger nodes, and so longer messages, than its first.
  enum Batch { kFirst, kLater };

  // The messages are packed and moved on the queue `side`. With NCCL, that must be NCCL's.
  PackedExchange(const ContextPtr& context, Kernels* side);

  void StartTree();

  // Each worker will get the sums of its own entry of `shares`, and of all `counts` on the device.
  // Neither is read yet.
  void Prepare(const std::vector<ListedCells>& shares, const int* counts, int count, Batch batch);
  // Packs, sends and receives the messages, and waits for that.
  Counts Exchange();
  // Adds up what has arrived.
  void Add(Kernels* queue) const { queue->ForEach(incoming_.Threads(), incoming_); }

  // Where Add leaves the sums of the counts.
  const int64_t* all_counts() const { return all_counts_.data(); }

 private:
  struct Peer {
    int rank;
    LengthGuess sent[2], received[2];  // For each Batch.
  };

  void ExchangeThroughHost(uint64_t* heads);
  void ExchangeWithNccl(uint64_t* heads);

  const Communicator& communicator_;
  Kernels& side_;
  Batch batch_ = kFirst;
  // These two have an entry for each other worker.
  std::vector<Peer> peers_;
  std::vector<OutgoingCells> outgoing_;
  AddPackedCells incoming_{};
  Buffer<OutgoingCells> outgoing_on_device_;
  Buffer<uint64_t> outgoing_words_, incoming_words_;
  Buffer<int64_t> all_counts_;
  std::vector<uint64_t> sent_;
  // It has room for the longest messages, but the pages that none reaches take no memory.
  std::unique_ptr<uint64_t[]> received_;
  int64_t received_room_ = 0;
};

}  // namespace lightgbm_spark
