// The network of scaling.py: the collectives of the learner, and the part of NCCL that it calls.
//
// While it records, the workers are threads of one process, and it keeps what worker 0 receives.
// While it replays, worker 0 runs alone, and gets each of those messages after the time that a
// network would take. Compiled as plain C++, it serves the host kernels of the tests.

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

namespace {

constexpr int kMaxWorkers = 16;

using Bytes = std::vector<char>;

struct Part {
  void* memory;
  size_t bytes;
  int peer;
};

struct Deliveries {
  struct {
    void* to;
    const void* from;
    size_t bytes;
  } parts[kMaxWorkers];
};

void DeliverOnHost(const Deliveries& all, double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (const auto& [to, from, bytes] : all.parts)
    std::copy_n(static_cast<const char*>(from), bytes, static_cast<char*>(to));
  while (std::chrono::steady_clock::now() < end) {
  }
}

#ifdef __CUDACC__

void CopyOnDevice(void* to, const void* from, size_t bytes, void* stream) {
  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream));
  cudaStreamSynchronize(static_cast<cudaStream_t>(stream));
}

std::shared_ptr<void> AllocateOnDevice(size_t bytes) {
  void* memory = nullptr;
  cudaMalloc(&memory, bytes);
  return {memory, cudaFree};
}

__device__ uint64_t Nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void DeliveryKernel(Deliveries all, uint64_t nanoseconds) {
  const uint64_t end = Nanoseconds() + nanoseconds;
  for (const auto& [to, from, bytes] : all.parts) {
    for (size_t at = blockIdx.x * blockDim.x + threadIdx.x; at < bytes / 8;
         at += gridDim.x * blockDim.x) {
      static_cast<uint64_t*>(to)[at] = static_cast<const uint64_t*>(from)[at];
    }
  }
  while (Nanoseconds() < end) {
  }
}

// NCCL's kernels need multiprocessors too. So this one takes 16, with all their shared memory.
void DeliverOnDevice(const Deliveries& all, double seconds, void* stream) {
  static const int shared_bytes = [] {
    int most;
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    cudaFuncSetAttribute(DeliveryKernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
    return most;
  }();
  DeliveryKernel<<<16, 1024, shared_bytes, static_cast<cudaStream_t>(stream)>>>(all, seconds * 1e9);
}

#else

void CopyOnDevice(void* to, const void* from, size_t bytes, void*) { std::memcpy(to, from, bytes); }
std::shared_ptr<void> AllocateOnDevice(size_t bytes) { return std::make_shared<char[]>(bytes); }
void DeliverOnDevice(const Deliveries& all, double seconds, void*) { DeliverOnHost(all, seconds); }

#endif

struct Message {
  std::shared_ptr<void> memory;
  size_t bytes;
};

struct Network {
  explicit Network(int size) : size(size), barrier(size) {}

  int size;
  std::barrier<> barrier;
  Bytes sent[kMaxWorkers][kMaxWorkers];
  std::vector<std::vector<Message>> recording;

  std::optional<size_t> replayed;  // How many of the recorded exchanges; empty while it records.
  double latency = 0, seconds_of_byte = 0, bytes_sent = 0;
};

std::unique_ptr<Network> network;
thread_local int rank;

// An exchange among the workers. Its memory is on the device if it has a `stream`.
struct Exchange {
  std::vector<Part> sends, receives;
  std::optional<void*> stream;

  void Run() const { network->replayed ? Replay() : Record(); }

  void Copy(void* to, const void* from, size_t bytes) const {
    if (stream) return CopyOnDevice(to, from, bytes, *stream);
    std::memcpy(to, from, bytes);
  }

  void Record() const {
    for (const auto& [memory, bytes, peer] : sends) {
      network->sent[rank][peer].resize(bytes);
      Copy(network->sent[rank][peer].data(), memory, bytes);
    }
    network->barrier.arrive_and_wait();
    if (rank == 0) network->recording.emplace_back();
    for (const Part& part : receives) {
      const Bytes& bytes = network->sent[part.peer][rank];
      Copy(part.memory, bytes.data(), bytes.size());
      if (rank != 0) continue;
      const std::shared_ptr<void> kept =
          stream ? AllocateOnDevice(bytes.size()) : std::make_shared<char[]>(bytes.size());
      Copy(kept.get(), bytes.data(), bytes.size());
      network->recording.back().push_back({kept, bytes.size()});
    }
    network->barrier.arrive_and_wait();
  }

  void Replay() const {
    const std::vector<Message>& messages = network->recording.at((*network->replayed)++);
    Deliveries all{};
    double sent = 0, received = 0;
    for (const Part& part : sends) sent += part.peer == rank ? 0 : part.bytes;
    for (size_t at = 0; at < messages.size(); ++at) {
      all.parts[at] = {receives.at(at).memory, messages[at].memory.get(), messages[at].bytes};
      received += receives[at].peer == rank ? 0 : messages[at].bytes;
    }
    network->bytes_sent += sent;
    const double seconds = network->latency + std::max(sent, received) * network->seconds_of_byte;
    stream ? DeliverOnDevice(all, seconds, *stream) : DeliverOnHost(all, seconds);
  }
};

thread_local Exchange nccl_group;

}  // namespace

struct NcclId {
  char bytes[128];
};

extern "C" {

void ReplayOpen(int size) { network = std::make_unique<Network>(size); }
void ReplayJoin(int own_rank) { rank = own_rank; }
void ReplayErase() { network->recording.clear(); }

void ReplayRewind(double latency, double gbps) {
  network->replayed = network->bytes_sent = 0;
  network->latency = latency;
  network->seconds_of_byte = 8e-9 / gbps;
}

void ReplayTraffic(double* bytes_and_exchanges) {
  bytes_and_exchanges[0] = network->bytes_sent;
  bytes_and_exchanges[1] = *network->replayed;
}

// These three are described in native/collective/communicator.h.

void ReplayAllgather(char* in, int32_t bytes, const int32_t* starts, const int32_t*, int size,
                     char* out, int32_t) {
  Exchange exchange;
  for (int peer = 0; peer < size; ++peer) {
    exchange.sends.push_back({in, static_cast<size_t>(bytes), peer});
    exchange.receives.push_back({out + starts[peer], 0, peer});
  }
  exchange.Run();
}

void ReplayAllToAll(char* in, const int32_t* bounds, char* out, int32_t room) {
  Exchange exchange;
  for (int peer = 0; peer < network->size; ++peer) {
    if (peer == rank) continue;
    const size_t bytes = bounds[peer + 1] - bounds[peer];
    exchange.sends.push_back({in + bounds[peer], bytes, peer});
    exchange.receives.push_back({out + int64_t{peer} * room, 0, peer});
  }
  exchange.Run();
}

void ReplayWatch(double, const char*) {}

int ncclGetVersion(int* version) { return *version = 21400, 0; }
int ncclGetUniqueId(NcclId*) { return 0; }
int ncclCommInitRankConfig(void** comm, int, NcclId, int, void*) { return *comm = &network, 0; }
int ncclCommGetAsyncError(void*, int* status) { return *status = 0; }
int ncclCommAbort(void*) { return 0; }
const char* ncclGetErrorString(int) { return ""; }
const char* ncclGetLastError(void*) { return ""; }

int ncclGroupStart() { return nccl_group = {}, 0; }

int ncclGroupEnd() {
  if (nccl_group.stream) nccl_group.Run();
  return 0;
}

int ncclSend(void* words, size_t count, int, int peer, void*, void* stream) {
  nccl_group.sends.push_back({words, 8 * count, peer});
  return nccl_group.stream = stream, 0;
}

int ncclRecv(void* words, size_t count, int, int peer, void*, void* stream) {
  nccl_group.receives.push_back({words, 8 * count, peer});
  return nccl_group.stream = stream, 0;
}

// A row split sums with NCCL only when it connects, so this need not be replayed.
int ncclAllReduce(const void* in, void* out, size_t count, int, int, void*, void* stream) {
  std::vector<int64_t> own(count), all(count * network->size);
  CopyOnDevice(own.data(), in, 8 * count, stream);
  std::vector<int32_t> starts;
  for (int peer = 0; peer < network->size; ++peer) starts.push_back(8 * count * peer);
  ReplayAllgather(reinterpret_cast<char*>(own.data()), 8 * count, starts.data(), nullptr,
                  network->size, reinterpret_cast<char*>(all.data()), 0);
  for (size_t at = count; at < all.size(); ++at) all[at % count] += all[at];
  CopyOnDevice(out, all.data(), 8 * count, stream);
  return 0;
}
}
