// Sums integers over the GPUs of all workers with NCCL, without copying them to the host. The
// caller never blocks within NCCL, so it can always give up on a peer that is dead or silent.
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

  // Connects to the other workers, and checks some trial sums with them.
  Nccl(const NcclLibrary& library, const NcclId& id, int gpu, int size, int rank,
       const OnWait& on_wait);

  // Takes one exchange for all parts, and waits for it. The GPU must have finished writing them. If
  // this throws, it has first aborted the communicator, which frees the GPU for other work.
  void Sum(const std::vector<Words>& parts, const OnWait& on_wait);

  Traffic traffic() const { return traffic_; }

 private:
  void CheckTrialSum(Buffer<int64_t>* words, int count, const OnWait& on_wait);
  void Start(const std::vector<Words>& parts);
  void Await(const OnWait& on_wait);

  NcclLibrary library_;
  DevicePtr device_;
  int size_, rank_;
  std::shared_ptr<void> comm_;  // Releasing it aborts the communicator.
  Traffic traffic_{};
};

}  // namespace lightgbm_spark
