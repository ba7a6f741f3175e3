// Sums integers over the GPUs of all workers with NCCL, without copying them to the host. No call
// blocks within NCCL, so a worker can always give up on a peer that is dead or silent.
#pragma once

#include <functional>
#include <vector>

#include "collective/nccl_library.h"
#include "kernels/buffer.h"

namespace lightgbm_spark {

class Nccl {
 public:
  // Words on the device. Their sums replace them on the worker `owner`, or on all workers.
  struct Words {
    static constexpr int kAllWorkers = -1;

    int64_t* data;
    int64_t count;
    int owner;
  };
  struct Traffic {
    int64_t bytes_sent, exchanges;
  };
  // Runs every few milliseconds of a wait, with the seconds so far. It ends the wait by throwing.
  using OnWait = std::function<void(double)>;

  // Connects to the other workers, and checks a trial sum with them.
  Nccl(const NcclLibrary& library, const NcclId& id, int gpu, int size, int rank,
       const OnWait& on_wait);

  // Takes one exchange for all parts, and waits for it. The GPU must have finished writing them. If
  // this throws, it has first aborted the communicator, which frees the GPU for other work.
  void Sum(const std::vector<Words>& parts, const OnWait& on_wait);

  Traffic traffic() const { return traffic_; }

 private:
  void CheckTrialSum(const OnWait& on_wait);
  void Start(const std::vector<Words>& parts);
  void Await(const OnWait& on_wait);

  NcclLibrary library_;
  DevicePtr device_;
  int size_, rank_;
  std::unique_ptr<void, decltype(NcclLibrary::CommAbort)> comm_;
  Traffic traffic_{};
};

}  // namespace lightgbm_spark
