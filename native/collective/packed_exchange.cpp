#include "collective/packed_exchange.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the exchange of histograms";
constexpr int kWordBytes = sizeof(uint64_t);

int64_t MaxWords(const ListedCells& share) { return PackedCells{share, nullptr}.MaxWords(); }

}  // namespace

PackedExchange::PackedExchange(const ContextPtr& context)
    : context_(context), packed_(context, kPurpose), used_(context, kPurpose) {}

void PackedExchange::Sum(const std::vector<ListedCells>& shares, std::vector<int64_t>* counts,
                         bool uses_nccl) {
  const Communicator& communicator = context_->communicator;
  Kernels& kernels = *context_->kernels;
  const ListedCells& own = shares[communicator.rank];
  std::vector<Peer> peers = Pack(shares);
  const std::vector<int32_t> bounds = WriteMessages(peers, *counts, !uses_nccl);
  const int64_t room = 1 + counts->size() + (uses_nccl ? 0 : MaxWords(own));
  if (room > received_room_)
    received_.reset(new uint64_t[(received_room_ = room) * communicator.size]);
  communicator.AllToAll(sent_.data(), bounds, received_.get(), ExchangedBytes(room * kWordBytes));

  std::vector<Nccl::Part> parts;
  for (const auto& [rank, sent, received, sent_words] : peers) {
    const uint64_t* next = &received_[rank * room];
    const int64_t words = *next++;
    for (int64_t& count : *counts) count += *next++;
    if (uses_nccl) {
      parts.push_back({Nccl::Part::kSend, sent.words, sent_words, rank});
      parts.push_back({Nccl::Part::kReceive, received.words, words, rank});
    } else if (words > 0) {
      kernels.Upload(received.words, next, words * kWordBytes);
    }
  }
  if (uses_nccl) communicator.ExchangeOnDevices(parts, &kernels);
  for (const Peer& peer : peers) kernels.ForEach(own.Size(), AddPackedCells{peer.received});
}

std::vector<PackedExchange::Peer> PackedExchange::Pack(const std::vector<ListedCells>& shares) {
  const int size = context_->communicator.size, own_rank = context_->communicator.rank;
  const ListedCells& own = shares[own_rank];
  int64_t room = (size - 2) * MaxWords(own);
  for (const ListedCells& share : shares) room += MaxWords(share);
  packed_.Reserve(room);
  used_.AssignZeros(size);

  std::vector<Peer> peers;
  uint64_t* next = packed_.data();
  for (int rank = 0; rank < size; ++rank) {
    if (rank == own_rank) continue;
    const PackedCells sent{shares[rank], next}, received{own, next + sent.MaxWords()};
    next = received.words + received.MaxWords();
    context_->kernels->ForEach(sent.Runs(), PackRuns{sent, used_.data() + rank});
    peers.push_back({rank, sent, received, sent.Runs()});
  }
  const std::vector<int64_t> used = used_.Read(size);
  for (Peer& peer : peers) peer.sent_words += used[peer.rank];
  return peers;
}

// Fills `sent_`, and returns the bounds of its messages in bytes.
std::vector<int32_t> PackedExchange::WriteMessages(const std::vector<Peer>& peers,
                                                   const std::vector<int64_t>& counts,
                                                   bool with_words) {
  std::vector<int32_t> bounds(context_->communicator.size + 1);
  size_t end = 0;
  for (const Peer& peer : peers) {
    const size_t start = end, words = with_words ? peer.sent_words : 0;
    end += 1 + counts.size() + words;
    std::fill(bounds.begin() + peer.rank + 1, bounds.end(), ExchangedBytes(end * kWordBytes));
    sent_.resize(Max(sent_.size(), end));
    sent_[start] = peer.sent_words;
    uint64_t* rest = std::copy(counts.begin(), counts.end(), sent_.data() + start + 1);
    if (words > 0) context_->kernels->Download(rest, peer.sent.words, words * kWordBytes);
  }
  return bounds;
}

}  // namespace lightgbm_spark
