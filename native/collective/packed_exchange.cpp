#include "collective/packed_exchange.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the exchange of histograms";
constexpr int kWordBytes = sizeof(uint64_t);

}  // namespace

PackedExchange::PackedExchange(const ContextPtr& context, Kernels* side)
    : communicator_(context->communicator),
      side_(*side),
      outgoing_on_device_(context, kPurpose, communicator_.size),
      outgoing_words_(context, kPurpose),
      incoming_words_(context, kPurpose),
      all_counts_(context, kPurpose, 2 * kMaxWaveWidth) {
  for (int rank = 0; rank < communicator_.size; ++rank) {
    if (rank != communicator_.rank) peers_.push_back({rank, {}, {}});
  }
}

void PackedExchange::StartTree() {
  for (Peer& peer : peers_) {
    for (LengthGuess& guess : peer.sent) guess.StartTree();
    for (LengthGuess& guess : peer.received) guess.StartTree();
  }
}

void PackedExchange::Prepare(const std::vector<ListedCells>& shares, const int* counts, int count,
                             Batch batch) {
  batch_ = batch;
  const int peers = static_cast<int>(peers_.size());
  incoming_ = {{shares[communicator_.rank], nullptr, count}, peers, counts, all_counts_.data()};
  incoming_words_.ReserveScratch(peers * incoming_.first.MaxWords());
  incoming_.first.words = incoming_words_.data();

  outgoing_.clear();
  int64_t room = 0;
  for (const Peer& peer : peers_) {
    const PackedCells message{shares[peer.rank], nullptr, count};
    outgoing_.push_back(
        {message, communicator_.nccl ? peer.sent[batch].Of(message) : message.MaxWords()});
    room += message.MaxWords();
  }
  outgoing_words_.ReserveScratch(room);
  uint64_t* next = outgoing_words_.data();
  for (OutgoingCells& message : outgoing_)
    message.words = std::exchange(next, next + message.MaxWords());
  side_.Upload(outgoing_on_device_.data(), outgoing_.data(), peers * sizeof(OutgoingCells));
  side_.ForEach(peers, StartMessages{outgoing_on_device_.data()});
}

Counts PackedExchange::Exchange() {
  const int peers = incoming_.messages, head = incoming_.first.HeadWords();
  int blocks = 1;
  for (const OutgoingCells& message : outgoing_)
    blocks = Max(blocks, static_cast<int>(DivideUp(message.Runs(), PackRuns::kRuns)));
  side_.ForEachBlock(int64_t{peers} * blocks,
                     PackRuns{outgoing_on_device_.data(), peers, blocks, incoming_.own_counts});

  // Either transport leaves the heads as CopyHeads would.
  auto* heads = static_cast<uint64_t*>(side_.Outbox(2 * peers * head * kWordBytes));
  communicator_.nccl ? ExchangeWithNccl(heads) : ExchangeThroughHost(heads);
  Counts counts{{heads + PackedCells::kCounts, heads + head},
                {heads + PackedCells::kCounts, heads + head}};
  for (int at = peers; at < 2 * peers; ++at) {
    const uint64_t* next = heads + at * head + PackedCells::kCounts;
    for (int64_t& count : counts.all) count += static_cast<int64_t>(*next++);
  }
  return counts;
}

void PackedExchange::ExchangeThroughHost(uint64_t* heads) {
  const int peers = incoming_.messages, head = incoming_.first.HeadWords();
  side_.ForEach(int64_t{peers} * head, CopyHeads{outgoing_on_device_.data(), incoming_, heads});
  side_.Wait();

  std::vector<int32_t> bounds(communicator_.size + 1);
  size_t end = 0;
  for (int at = 0; at < peers; ++at) {
    const size_t length = heads[at * head + PackedCells::kLength];
    end += length;
    std::fill(bounds.begin() + peers_[at].rank + 1, bounds.end(), ExchangedBytes(end * kWordBytes));
    sent_.resize(Max(sent_.size(), end));
    side_.Download(&sent_[end - length], outgoing_[at].words, length * kWordBytes);
  }
  const int64_t room = incoming_.first.MaxWords();
  if (room > received_room_)
    received_.reset(new uint64_t[(received_room_ = room) * communicator_.size]);
  communicator_.AllToAll(sent_.data(), bounds, received_.get(), ExchangedBytes(room * kWordBytes));

  for (int at = 0; at < peers; ++at) {
    const uint64_t* message = &received_[peers_[at].rank * room];
    std::copy_n(message, head, heads + (peers + at) * head);
    side_.Upload(incoming_.Message(at).words, message, message[PackedCells::kLength] * kWordBytes);
  }
  side_.Wait();
}

// The workers send as many words as they expect. Only if some message turns out to be longer does a
// second exchange bring the rest.
void PackedExchange::ExchangeWithNccl(uint64_t* heads) {
  const int peers = incoming_.messages, head = incoming_.first.HeadWords();
  std::vector<Nccl::Part> parts;
  for (int at = 0; at < peers; ++at) {
    const OutgoingCells& message = outgoing_[at];
    parts.push_back({Nccl::Part::kSend, message.words, message.expected_words, peers_[at].rank});
  }
  for (int at = 0; at < peers; ++at) {
    const PackedCells message = incoming_.Message(at);
    parts.push_back({Nccl::Part::kReceive, message.words, peers_[at].received[batch_].Of(message),
                     peers_[at].rank});
  }
  communicator_.ExchangeOnDevices(parts, [&] {
    side_.ForEach(parts.size() * head, CopyHeads{outgoing_on_device_.data(), incoming_, heads});
  });

  bool is_any_long = false;
  for (int at = 0; at < 2 * peers; ++at) {
    const int64_t length = heads[at * head + PackedCells::kLength];
    is_any_long |= heads[at * head + PackedCells::kIsAnyLong] != 0;
    at < peers ? peers_[at].sent[batch_].Learn(outgoing_[at], length)
               : peers_[at - peers].received[batch_].Learn(incoming_.first, length);
    // The rest has at least a word, so that every worker waits for all others.
    const int64_t done = Min(parts[at].count, length - 1);
    parts[at].words += done;
    parts[at].count = length - done;
  }
  if (is_any_long) communicator_.ExchangeOnDevices(parts);
}

}  // namespace lightgbm_spark
