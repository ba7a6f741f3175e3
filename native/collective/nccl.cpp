#include "collective/nccl.h"

#include <chrono>
#include <thread>

namespace lightgbm_spark {

using namespace std::chrono_literals;

Nccl::Nccl(const NcclLibrary& library, const NcclId& id, int gpu, int size, int rank,
           const OnWait& on_wait)
    : library_(library),
      device_(OpenDevice(gpu)),  // This selects the GPU for the thread, where NCCL looks for it.
      size_(size),
      rank_(rank),
      comm_(nullptr, library.CommAbort) {
  NcclLibrary::Config config;
  NcclLibrary::Comm comm = nullptr;
  const NcclLibrary::Status status = library_.CommInitRankConfig(&comm, size, id, rank, &config);
  comm_.reset(comm);
  library_.Check(status);
  Await(on_wait);
  CheckTrialSum(on_wait);
  traffic_ = {};
}

// NCCL opens most of its connections in the first collective, so only that shows whether it works.
void Nccl::CheckTrialSum(const OnWait& on_wait) {
  Buffer<int64_t> words(device_, "a trial of NCCL", std::vector<int64_t>(size_ + 1, rank_ + 1));
  device_->kernels->Wait();
  std::vector<Words> parts{{words.data() + size_, 1, Words::kAllWorkers}};
  for (int owner = 0; owner < size_; ++owner) parts.push_back({words.data() + owner, 1, owner});
  Sum(parts, on_wait);
  const std::vector<int64_t> sums = words.Read(size_ + 1);
  const int expected = size_ * (size_ + 1) / 2;
  if (sums[rank_] != expected || sums[size_] != expected) throw NcclError("a trial sum was wrong");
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
