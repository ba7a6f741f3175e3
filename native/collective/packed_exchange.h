// Adds the other workers' sums to some cells of this worker's histograms. The device packs the sums
// into few bits, and adds up what arrives, so the host only passes messages on.
#pragma once

#include <memory>
#include <vector>

#include "collective/context.h"

namespace lightgbm_spark {

class PackedExchange {
 public:
  explicit PackedExchange(const ContextPtr& context);

  // Each worker gets the sums of its own entry of `shares`, and of all `counts`. `uses_nccl` sends
  // the packed words in a second exchange, once the first has told everyone their sizes.
  void Sum(const std::vector<ListedCells>& shares, std::vector<int64_t>* counts, bool uses_nccl);

 private:
  // Another worker, and the words on the device that are packed for it.
  struct Peer {
    int rank;
    uint64_t* words;
    int64_t length;
  };

  std::vector<Peer> Pack(const std::vector<ListedCells>& shares);
  std::vector<int32_t> WriteMessages(const std::vector<Peer>& peers,
                                     const std::vector<int64_t>& counts, bool with_words);

  ContextPtr context_;
  Buffer<uint64_t> outgoing_, incoming_;
  // For each other worker, what is packed for it, and how many words follow the headers.
  Buffer<PackedCells> messages_;
  Buffer<int64_t> used_;
  // A message has the number of its packed words, the counts, and then those words.
  std::vector<uint64_t> sent_;
  // It has room for the longest messages, but the pages that none reaches take no memory.
  std::unique_ptr<uint64_t[]> received_;
  int64_t received_room_ = 0;
};

}  // namespace lightgbm_spark
