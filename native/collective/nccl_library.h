// The functions of NVIDIA's NCCL that the learner calls. They are looked up at run time, so neither
// building nor loading our library needs NCCL.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace lightgbm_spark {

struct NcclError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What the members of one communicator need in order to find each other.
struct NcclId {
  char bytes[128];
};

struct NcclLibrary {
  using Comm = void*;
  enum Status : int { kSuccess = 0, kInProgress = 7 };
  enum Type : int { kInt64 = 4 };
  enum Operation : int { kSum = 0 };

  // ncclConfig_t as NCCL 2.14 had it. Later versions see that from `version`, and give their
  // further fields the defaults.
  struct Config {
    size_t size = sizeof(Config);
    unsigned magic = 0xcafebeef, version = 21400;
    int blocking = 0;
  };

  // The library stays loaded, since it may have started threads.
  explicit NcclLibrary(const std::string& path);

  // Throws unless the call has succeeded or goes on in the background.
  Status Check(Status status) const;

  int version;  // Such as 22809 for 2.28.9.
  Status (*GetUniqueId)(NcclId*);
  Status (*CommInitRankConfig)(Comm*, int size, NcclId, int rank, Config*);
  Status (*CommGetAsyncError)(Comm, Status*);
  Status (*CommAbort)(Comm);
  Status (*GroupStart)();
  Status (*GroupEnd)();
  Status (*Send)(const void*, size_t, Type, int peer, Comm, void* stream);
  Status (*Recv)(void*, size_t, Type, int peer, Comm, void* stream);
  Status (*AllReduce)(const void* in, void* out, size_t, Type, Operation, Comm, void* stream);
  const char* (*GetErrorString)(Status);
  const char* (*GetLastError)(Comm);
};

}  // namespace lightgbm_spark
