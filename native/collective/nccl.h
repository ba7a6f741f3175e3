// Exchanges words between the GPUs of all workers with NCCL, without copying them to the host. The
// caller never blocks within NCCL, so it can always give up on a peer that is dead or silent.
#pragma once

#include <functional>
#include <vector>

#include "collective/nccl_library.h"
#include "kernels/buffer.h"

namespace lightgbm_spark {

class Nccl {
 public:
  // What one exchange does with some words on the device.
  struct Part {
    enum Action { kSum, kSend, kReceive };

    Action action;
    uint64_t* words;
    int64_t count;
    int peer = -1;  // A sum has none. Its result replaces the words on all workers.
  };
  struct Traffic {
    int64_t bytes_sent, exchanges;
  };
  // Runs every few milliseconds of a wait, with the seconds so far. It ends the wait by throwing.
  using OnWait = std::function<void(double)>;
  // Adds work behind an exchange. It must not wait for the GPU, as freeing memory or loading a
  // kernel does, because the exchange may be waiting for a dead peer.
  using Then = std::function<void()>;

  // Connects to the other workers, and checks some trial exchanges with them.
  Nccl(const NcclLibrary& library, const NcclId& id, int gpu, int size, int rank,
       const OnWait& on_wait);

  // The exchanges join the queue of this device, which must follow the work that writes their
  // words.
  const DevicePtr& device() const { return device_; }

  // Takes one exchange for all parts, and waits for it and for what `then` adds to the queue. If
  // this throws, it has first aborted the communicator, which frees the GPU for other work.
  void Exchange(const std::vector<Part>& parts, const OnWait& on_wait, const Then& then = {});

  Traffic traffic() const { return traffic_; }

 private:
  void CheckTrial(Buffer<uint64_t>* words, int count, const OnWait& on_wait);
  void Start(const std::vector<Part>& parts);
  void Await(const OnWait& on_wait, Then then = {});

  NcclLibrary library_;
  DevicePtr device_;
  int size_, rank_;
  std::shared_ptr<void> comm_;  // Releasing it aborts the communicator.
  Traffic traffic_{};
};

}  // namespace lightgbm_spark
