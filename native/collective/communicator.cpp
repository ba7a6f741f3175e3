#include "collective/communicator.h"

#include <cstring>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace lightgbm_spark {
namespace {

constexpr int kWordBytes = 8;

void AddWords(const char* from, char* into, int, int32_t size) {
  for (int32_t at = 0; at < size; at += kWordBytes) {
    uint64_t a, b;
    std::memcpy(&a, from + at, kWordBytes);
    std::memcpy(&b, into + at, kWordBytes);
    b += a;
    std::memcpy(into + at, &b, kWordBytes);
  }
}

// The byte range of each worker's block in a collective. `bounds` holds the start of each block and
// then the total, in units of `unit` bytes.
struct Blocks {
  Blocks(const std::vector<int64_t>& bounds, int64_t unit)
      : all(ExchangedBytes(bounds.back() * unit)) {
    for (size_t n = 0; n + 1 < bounds.size(); ++n) {
      starts.push_back(static_cast<int32_t>(bounds[n] * unit));
      sizes.push_back(static_cast<int32_t>((bounds[n + 1] - bounds[n]) * unit));
    }
  }

  std::vector<int32_t> starts, sizes;
  int32_t all;
};

}  // namespace

int32_t ExchangedBytes(int64_t bytes) {
  if (bytes > std::numeric_limits<int32_t>::max())
    throw std::length_error("Workers cannot exchange more than 2 GiB at once. Use fewer bins.");
  return static_cast<int32_t>(bytes);
}

Span Communicator::SpanOf(int own) const {
  if (!SplitsRows()) return {0, own};
  const std::vector<int64_t> counts = Allgather<int64_t>({own});
  const int64_t all = std::reduce(counts.begin(), counts.end());
  // This keeps the sums of tree/fixed_point.cpp within 64 bits.
  if (all >= int64_t{1} << 36)
    throw std::invalid_argument("The workers of a fit must hold fewer than 2^36 rows.");
  return {std::reduce(counts.begin(), counts.begin() + rank), all};
}

void Communicator::AllreduceSum(std::vector<int64_t>* values) const {
  if (SplitsRows()) AllreduceWords(values->data(), values->size());
}

void Communicator::AllToAll(const void* in, const std::vector<int32_t>& bounds, void* out,
                            int32_t room) const {
  all_to_all(in, bounds.data(), out, room);
  Check();
}

void Communicator::ConnectNccl(const NcclLibrary& library, const NcclId& id, int gpu,
                               double max_seconds) {
  nccl = std::make_shared<Nccl>(library, id, gpu, size, rank, [&](double seconds) {
    Watch(seconds);
    if (seconds > max_seconds) throw NcclError("the other workers did not answer");
  });
}

// A worker that frees memory can wait for all GPUs of its process. If NCCL were already waiting for
// that worker on one of them, neither would go on. So workers that share processes first meet.
void Communicator::ExchangeOnDevices(const std::vector<Nccl::Part>& parts,
                                     const Nccl::Then& then) const {
  if (shares_processes) Allgather<char>({0});
  try {
    nccl->Exchange(parts, [this](double seconds) { Watch(seconds); }, then);
  } catch (const NcclError& error) {
    watch(0, error.what());
    throw;
  }
}

void Communicator::AllgatherBytes(const void* own, size_t bytes, void* all) const {
  std::vector<int64_t> bounds(size + 1);
  std::iota(bounds.begin(), bounds.end(), 0);
  const Blocks blocks(bounds, bytes);
  allgather(static_cast<char*>(const_cast<void*>(own)), blocks.sizes[rank], blocks.starts.data(),
            blocks.sizes.data(), size, static_cast<char*>(all), blocks.all);
  Check();
}

void Communicator::Broadcast(int owner, std::vector<double>* values) const {
  std::vector<int64_t> starts;
  for (int n = 0; n <= size; ++n) starts.push_back(n <= owner ? 0 : values->size());
  AllgatherWords(values->data(), starts, values->data());
}

// A small array, or any array between two workers, is sent to everyone in one allgather. Otherwise
// each worker reduces a share in a reduce-scatter, and an allgather follows.
void Communicator::AllreduceWords(void* words, int64_t count) const {
  constexpr int64_t kFewBytes = 1 << 14;
  const int64_t bytes = count * kWordBytes;
  if (size == 2 || bytes * size <= kFewBytes) {
    std::vector<char> all(bytes * size);
    AllgatherBytes(words, bytes, all.data());
    for (int other = 0; other < size; ++other) {
      if (other != rank)
        AddWords(&all[other * bytes], static_cast<char*>(words), kWordBytes, bytes);
    }
    return;
  }
  std::vector<int64_t> starts;
  for (int n = 0; n <= size; ++n) starts.push_back(count * n / size);
  std::vector<uint64_t> own(starts[rank + 1] - starts[rank]);
  const Blocks blocks(starts, kWordBytes);
  reduce_scatter(static_cast<char*>(words), blocks.all, kWordBytes, blocks.starts.data(),
                 blocks.sizes.data(), size, reinterpret_cast<char*>(own.data()), blocks.sizes[rank],
                 AddWords);
  Check();
  AllgatherWords(own.data(), starts, words);
}

void Communicator::AllgatherWords(void* own, const std::vector<int64_t>& starts, void* all) const {
  const Blocks blocks(starts, kWordBytes);
  allgather(static_cast<char*>(own), blocks.sizes[rank], blocks.starts.data(), blocks.sizes.data(),
            size, static_cast<char*>(all), blocks.all);
  Check();
}

void Communicator::Watch(double seconds) const {
  watch(seconds, nullptr);
  Check();
}

void Communicator::Check() const {
  if (*has_failed) throw std::runtime_error("The exchange with the other workers has ended.");
}

}  // namespace lightgbm_spark
