#include "collective/nccl.h"

#include <chrono>
#include <future>
#include <thread>
#include <utility>

namespace lightgbm_spark {

using namespace std::chrono_literals;

namespace {

// NCCL chooses its algorithm by the size of an exchange, and opens an algorithm's connections when
// it is first used. So only trials of a small and a large one show whether it works.
constexpr int kLargeTrialWords = 1 << 17;

// An abort stops the GPU's work at once, but may then wait until the other workers of the machine
// abort too. They may first have to hear of this worker's failure, so it gets a thread of its own.
void Abort(const NcclLibrary& library, NcclLibrary::Comm comm, const DevicePtr& device) {
  std::packaged_task<void()> abort([library, comm] { library.CommAbort(comm); });
  const std::future<void> done = abort.get_future();
  std::thread([abort = std::move(abort), device]() mutable { abort(); }).detach();
  done.wait_for(2s);
}

}  // namespace

Nccl::Nccl(const NcclLibrary& library, const NcclId& id, int gpu, int size, int rank,
           const OnWait& on_wait)
    : library_(library), device_(OpenDevice(gpu, Priority::kHigh)), size_(size), rank_(rank) {
  // This comes first, since an allocation could wait for another worker's trial. It also selects
  // the GPU for the thread, where NCCL looks for it.
  Buffer<uint64_t> words(device_, "a trial of NCCL", size_t{kLargeTrialWords} * size);
  NcclLibrary::Config config;
  NcclLibrary::Comm comm = nullptr;
  const NcclLibrary::Status status = library.CommInitRankConfig(&comm, size, id, rank, &config);
  if (comm)
    comm_.reset(comm, [library, device = device_](void* own) { Abort(library, own, device); });
  library.Check(status);
  Await(on_wait);
  for (const int count : {1, kLargeTrialWords}) CheckTrial(&words, count, on_wait);
  traffic_ = {};
}

// Sends `count` words to each other worker, and then sums as many.
void Nccl::CheckTrial(Buffer<uint64_t>* words, int count, const OnWait& on_wait) {
  const size_t all = static_cast<size_t>(size_) * count;
  words->Assign(std::vector<uint64_t>(all, rank_ + 1));
  uint64_t* own = words->data() + rank_ * count;
  std::vector<Part> messages;
  for (int peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    messages.push_back({Part::kSend, own, count, peer});
    messages.push_back({Part::kReceive, words->data() + peer * count, count, peer});
  }
  Exchange(messages, on_wait);
  Exchange({{Part::kSum, own, count}}, on_wait);
  const std::vector<uint64_t> found = words->Read(all);
  for (int peer = 0; peer < size_; ++peer) {
    const uint64_t expected = peer == rank_ ? size_ * (size_ + 1) / 2 : peer + 1;
    if (found[(peer + 1) * count - 1] != expected) throw NcclError("a trial exchange was wrong");
  }
}

void Nccl::Exchange(const std::vector<Part>& parts, const OnWait& on_wait, const Then& then) {
  if (!comm_) throw NcclError("its communicator was aborted");
  try {
    Start(parts);
    Await(on_wait, then);
  } catch (...) {
    comm_.reset();
    throw;
  }
}

// The bytes of a sum are those that a worker sends in a ring.
void Nccl::Start(const std::vector<Part>& parts) {
  constexpr auto kType = NcclLibrary::kInt64;
  void* stream = device_->kernels->StreamHandle();
  library_.Check(library_.GroupStart());
  for (const auto& [action, words, count, peer] : parts) {
    if (count == 0) continue;
    const int64_t bytes = count * sizeof *words;
    // The group's end reports the errors of these calls too.
    if (action == Part::kSum) {
      library_.AllReduce(words, words, count, kType, NcclLibrary::kSum, comm_.get(), stream);
      traffic_.bytes_sent += 2 * bytes * (size_ - 1) / size_;
    } else if (action == Part::kSend) {
      library_.Send(words, count, kType, peer, comm_.get(), stream);
      traffic_.bytes_sent += bytes;
    } else {
      library_.Recv(words, count, kType, peer, comm_.get(), stream);
    }
  }
  library_.Check(library_.GroupEnd());
  ++traffic_.exchanges;
}

// NCCL first launches its work from a thread of its own, and the GPU then runs it.
void Nccl::Await(const OnWait& on_wait, Then then) {
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> reported = 0s;
  for (;;) {
    NcclLibrary::Status status;
    library_.Check(library_.CommGetAsyncError(comm_.get(), &status));
    if (library_.Check(status) == NcclLibrary::kSuccess) {
      if (then) std::exchange(then, {})();
      if (device_->kernels->IsIdle()) return;
    }
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    if (waited > reported + 10ms) on_wait((reported = waited).count());
    // A sleep is too coarse for the usual wait, which is for one wave's histograms.
    waited < 20ms ? std::this_thread::yield() : std::this_thread::sleep_for(50us);
  }
}

}  // namespace lightgbm_spark
