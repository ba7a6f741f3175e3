// The part of NCCL that the learner calls, for the host kernels. Each member of a communicator
// writes its words of an exchange to a file, in a folder below HOST_NCCL_FOLDER. As in NCCL's
// non-blocking mode, a call returns at once, and ncclCommGetAsyncError says when its work is done.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

namespace {

enum Status { kSuccess = 0, kSystemError = 2, kInvalidUsage = 5, kInProgress = 7 };

struct Id {
  char folder[128];
};

struct Part {
  int64_t* words;
  size_t count;
  bool is_wanted;
};

struct Comm {
  std::string File(int member, int number) const {
    return folder + "/" + std::to_string(member) + "-" + std::to_string(number);
  }

  Status Offer() {
    // All members have read that one, since they have offered the next.
    std::remove(File(rank, ++exchange - 2).c_str());
    std::ofstream file(File(rank, 0), std::ios::binary);
    for (const Part& part : parts) file.write(reinterpret_cast<char*>(part.words), 8 * part.count);
    file.close();
    std::filesystem::rename(File(rank, 0), File(rank, exchange));
    return status = kInProgress;
  }

  Status Poll() {
    for (int member = 0; member < size; ++member) {
      if (status == kSuccess || !std::filesystem::exists(File(member, exchange))) return status;
    }
    for (int member = 0; member < size; ++member) {
      if (member != rank) Add(std::ifstream(File(member, exchange), std::ios::binary));
    }
    parts.clear();
    return status = kSuccess;
  }

  void Add(std::ifstream file) {
    for (const Part& part : parts) {
      std::vector<uint64_t> words(part.count);
      file.read(reinterpret_cast<char*>(words.data()), 8 * part.count);
      for (size_t at = 0; at < part.count && part.is_wanted; ++at) part.words[at] += words[at];
    }
  }

  std::string folder;
  int size, rank, exchange = 0;
  int membership = -1;  // Each member holds a shared lock on the folder.
  Status status = kSuccess;
  std::vector<Part> parts{};
};

thread_local Comm* in_group = nullptr;

}  // namespace

extern "C" {

int ncclGetVersion(int* version) { return *version = 21400, kSuccess; }
const char* ncclGetErrorString(int) { return "an error of the host's NCCL"; }
const char* ncclGetLastError(void*) { return ""; }

int ncclGetUniqueId(Id* id) {
  std::snprintf(id->folder, sizeof id->folder, "%s/XXXXXX", std::getenv("HOST_NCCL_FOLDER"));
  return mkdtemp(id->folder) ? kSuccess : kSystemError;
}

int ncclCommInitRankConfig(void** comm, int size, Id id, int rank, void*) {
  auto* own = new Comm{id.folder, size, rank};
  *comm = own;
  flock(own->membership = open(id.folder, O_RDONLY | O_CLOEXEC), LOCK_SH);
  return own->Offer();
}

int ncclCommGetAsyncError(void* comm, int* status) {
  return *status = static_cast<Comm*>(comm)->Poll(), kSuccess;
}

// As NCCL does on one machine, this waits until the other members have aborted or died.
int ncclCommAbort(void* comm) {
  const std::unique_ptr<Comm> own(static_cast<Comm*>(comm));
  flock(own->membership, LOCK_EX);
  return close(own->membership), kSuccess;
}

int ncclReduce(const void*, int64_t* words, size_t count, int, int, int root, void* comm, void*) {
  in_group = static_cast<Comm*>(comm);
  in_group->parts.push_back({words, count, root < 0 || root == in_group->rank});
  return kSuccess;
}

int ncclAllReduce(const void* in, int64_t* out, size_t count, int type, int operation, void* comm,
                  void* stream) {
  return ncclReduce(in, out, count, type, operation, -1, comm, stream);
}

int ncclGroupStart() { return in_group = nullptr, kSuccess; }

int ncclGroupEnd() {
  if (!in_group) return kSuccess;
  return in_group->status == kSuccess ? in_group->Offer() : kInvalidUsage;
}
}
