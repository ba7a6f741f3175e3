#include "collective/packed_exchange.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the exchange of histograms";
constexpr int kWordBytes = sizeof(uint64_t);

int64_t MaxWords(const ListedCells& share) { return PackedCells{share, nullptr}.MaxWords(); }

}  // namespace

PackedExchange::PackedExchange(const ContextPtr& context)
    : context_(context),
      outgoing_(context, kPurpose),
      incoming_(context, kPurpose),
      messages_(context, kPurpose),
      used_(context, kPurpose) {}

void PackedExchange::Sum(const std::vector<ListedCells>& shares, std::vector<int64_t>* counts,
                         bool uses_nccl) {
  const Communicator& communicator = context_->communicator;
  Kernels& kernels = *context_->kernels;
  const ListedCells& own = shares[communicator.rank];
  incoming_.ReserveScratch((communicator.size - 1) * MaxWords(own));
  const AddPackedCells add{{own, incoming_.data()}, communicator.size - 1};
  const std::vector<Peer> peers = Pack(shares);
  const std::vector<int32_t> bounds = WriteMessages(peers, *counts, !uses_nccl);
  const int64_t room = 1 + counts->size() + (uses_nccl ? 0 : MaxWords(own));
  if (room > received_room_)
    received_.reset(new uint64_t[(received_room_ = room) * communicator.size]);
  communicator.AllToAll(sent_.data(), bounds, received_.get(), ExchangedBytes(room * kWordBytes));

  std::vector<Nccl::Part> parts;
  for (int at = 0; at < add.messages; ++at) {
    const Peer& peer = peers[at];
    const uint64_t* next = &received_[peer.rank * room];
    const int64_t words = *next++;
    for (int64_t& count : *counts) count += *next++;
    if (uses_nccl) {
      parts.push_back({Nccl::Part::kSend, peer.words, peer.length, peer.rank});
      parts.push_back({Nccl::Part::kReceive, add.Message(at).words, words, peer.rank});
    } else if (words > 0) {
      kernels.Upload(add.Message(at).words, next, words * kWordBytes);
    }
  }
  if (uses_nccl) communicator.ExchangeOnDevices(parts, &kernels);
  kernels.ForEach(own.Size(), add);
}

std::vector<PackedExchange::Peer> PackedExchange::Pack(const std::vector<ListedCells>& shares) {
  const int size = context_->communicator.size, own_rank = context_->communicator.rank;
  int64_t room = -MaxWords(shares[own_rank]);
  for (const ListedCells& share : shares) room += MaxWords(share);
  outgoing_.ReserveScratch(room);

  std::vector<Peer> peers;
  std::vector<PackedCells> messages;
  uint64_t* next = outgoing_.data();
  int most_blocks = 0;
  for (int rank = 0; rank < size; ++rank) {
    if (rank == own_rank) continue;
    const PackedCells message{shares[rank], next};
    messages.push_back(message);
    peers.push_back({rank, next, message.Runs()});
    next += message.MaxWords();
    most_blocks = Max(most_blocks, static_cast<int>(DivideUp(message.Runs(), PackRuns::kRuns)));
  }
  messages_.Assign(messages);
  used_.AssignZeros(peers.size());
  context_->kernels->ForEachBlock(peers.size() * most_blocks,
                                  PackRuns{messages_.data(), most_blocks, used_.data()});
  const std::vector<int64_t> used = used_.Read(peers.size());
  for (size_t at = 0; at < peers.size(); ++at) peers[at].length += used[at];
  return peers;
}

// Fills `sent_`, and returns the bounds of its messages in bytes.
std::vector<int32_t> PackedExchange::WriteMessages(const std::vector<Peer>& peers,
                                                   const std::vector<int64_t>& counts,
                                                   bool with_words) {
  std::vector<int32_t> bounds(context_->communicator.size + 1);
  size_t end = 0;
  for (const Peer& peer : peers) {
    const size_t start = end, words = with_words ? peer.length : 0;
    end += 1 + counts.size() + words;
    std::fill(bounds.begin() + peer.rank + 1, bounds.end(), ExchangedBytes(end * kWordBytes));
    sent_.resize(Max(sent_.size(), end));
    sent_[start] = peer.length;
    uint64_t* rest = std::copy(counts.begin(), counts.end(), sent_.data() + start + 1);
    if (words > 0) context_->kernels->Download(rest, peer.words, words * kWordBytes);
  }
  return bounds;
}

}  // namespace lightgbm_spark
