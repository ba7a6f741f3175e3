#include "collective/nccl.h"

#include <chrono>
#include <future>
#include <thread>

namespace lightgbm_spark {

using namespace std::chrono_literals;

namespace {

// NCCL chooses its algorithm by the size of a sum, and opens an algorithm's connections when it is
// first used. So only trials of a small and a large sum show whether it works.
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
    : library_(library), device_(OpenDevice(gpu)), size_(size), rank_(rank) {
  // This comes first, since an allocation could wait for another worker's trial. It also selects
  // the GPU for the thread, where NCCL looks for it.
  Buffer<int64_t> words(device_, "a trial of NCCL", (size + size_t{1}) * kLargeTrialWords);
  NcclLibrary::Config config;
  NcclLibrary::Comm comm = nullptr;
  const NcclLibrary::Status status = library.CommInitRankConfig(&comm, size, id, rank, &config);
  if (comm)
    comm_.reset(comm, [library, device = device_](void* own) { Abort(library, own, device); });
  library.Check(status);
  Await(on_wait);
  for (const int count : {1, kLargeTrialWords}) CheckTrialSum(&words, count, on_wait);
  traffic_ = {};
}

// Sums `count` words for each worker, and as many for all of them.
void Nccl::CheckTrialSum(Buffer<int64_t>* words, int count, const OnWait& on_wait) {
  const size_t all = (size_ + size_t{1}) * count;
  words->Assign(std::vector<int64_t>(all, rank_ + 1));
  device_->kernels->Wait();
  std::vector<Words> parts;
  for (int at = 0; at <= size_; ++at)
    parts.push_back({words->data() + at * count, count, at < size_ ? at : Words::kAllWorkers});
  Sum(parts, on_wait);
  const std::vector<int64_t> sums = words->Read(all);
  const int expected = size_ * (size_ + 1) / 2;
  if (sums[rank_ * count] != expected || sums.back() != expected)
    throw NcclError("a trial sum was wrong");
}

void Nccl::Sum(const std::vector<Words>& parts, const OnWait& on_wait) {
  if (!comm_) throw NcclError("its communicator was aborted");
  try {
    Start(parts);
    Await(on_wait);
  } catch (...) {
    comm_.reset();
    throw;
  }
}

// The bytes are those that a worker sends in a ring.
void Nccl::Start(const std::vector<Words>& parts) {
  constexpr auto kType = NcclLibrary::kInt64;
  constexpr auto kSum = NcclLibrary::kSum;
  void* stream = device_->kernels->StreamHandle();
  library_.Check(library_.GroupStart());
  for (const auto& [data, count, owner] : parts) {
    if (count == 0) continue;
    // The group's end reports the errors of these calls too.
    if (owner == Words::kAllWorkers) {
      library_.AllReduce(data, data, count, kType, kSum, comm_.get(), stream);
      traffic_.bytes_sent += 2 * count * sizeof *data * (size_ - 1) / size_;
    } else {
      library_.Reduce(data, data, count, kType, kSum, owner, comm_.get(), stream);
      if (owner != rank_) traffic_.bytes_sent += count * sizeof *data;
    }
  }
  library_.Check(library_.GroupEnd());
  ++traffic_.exchanges;
}

// NCCL first launches its work from a thread of its own, and the GPU then runs it.
void Nccl::Await(const OnWait& on_wait) {
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> reported = 0s;
  for (;;) {
    NcclLibrary::Status status;
    library_.Check(library_.CommGetAsyncError(comm_.get(), &status));
    if (library_.Check(status) == NcclLibrary::kSuccess && device_->kernels->IsIdle()) return;
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    if (waited > reported + 10ms) on_wait((reported = waited).count());
    // A sleep is too coarse for the usual short wait.
    waited < 5ms ? std::this_thread::yield() : std::this_thread::sleep_for(50us);
  }
}

}  // namespace lightgbm_spark
