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
#include <utility>
#include <vector>

namespace {

enum Status { kSuccess = 0, kSystemError = 2, kInvalidUsage = 5, kInProgress = 7 };

struct Id {
  char folder[128];
};

constexpr int kAll = -1;

// A sum is both sent to and received from `kAll` peers.
struct Part {
  uint64_t* words;
  int64_t count, peer;
};

struct Comm {
  std::string File(int member, int number) const {
    return folder + "/" + std::to_string(member) + "-" + std::to_string(number);
  }

  Status Offer() {
    // All members have read that one, since they have offered the next.
    std::remove(File(rank, ++exchange - 2).c_str());
    std::ofstream file(File(rank, 0), std::ios::binary);
    for (const Part& part : std::exchange(sent, {})) {
      file.write(reinterpret_cast<const char*>(&part), sizeof part);
      file.write(reinterpret_cast<const char*>(part.words), 8 * part.count);
    }
    file.close();
    std::filesystem::rename(File(rank, 0), File(rank, exchange));
    return status = kInProgress;
  }

  Status Poll() {
    for (int member = 0; member < size; ++member) {
      if (status == kSuccess || !std::filesystem::exists(File(member, exchange))) return status;
    }
    for (int member = 0; member < size; ++member) {
      if (member != rank && !Receive(member)) return kInvalidUsage;
    }
    expected.clear();
    return status = kSuccess;
  }

  // Returns whether this member expects just what the other has sent it.
  bool Receive(int member) {
    std::ifstream file(File(member, exchange), std::ios::binary);
    std::vector<std::vector<uint64_t>> messages;
    for (Part part; file.read(reinterpret_cast<char*>(&part), sizeof part);) {
      std::vector<uint64_t> words(part.count);
      file.read(reinterpret_cast<char*>(words.data()), 8 * part.count);
      if (part.peer == kAll || part.peer == rank) messages.push_back(words);
    }
    auto next = messages.begin();
    for (const auto& [words, count, peer] : expected) {
      if (peer != kAll && peer != member) continue;
      if (next == messages.end() || static_cast<int64_t>(next->size()) != count) return false;
      for (int64_t at = 0; at < count; ++at)
        words[at] = (*next)[at] + (peer == kAll ? words[at] : 0);
      ++next;
    }
    return next == messages.end();
  }

  std::string folder;
  int size, rank, exchange = 0;
  int membership = -1;  // Each member holds a shared lock on the folder.
  Status status = kSuccess;
  std::vector<Part> sent{}, expected{};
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

int ncclSend(uint64_t* words, int64_t count, int, int peer, void* comm, void*) {
  in_group = static_cast<Comm*>(comm);
  in_group->sent.push_back({words, count, peer});
  return kSuccess;
}

int ncclRecv(uint64_t* words, int64_t count, int, int peer, void* comm, void*) {
  in_group = static_cast<Comm*>(comm);
  in_group->expected.push_back({words, count, peer});
  return kSuccess;
}

int ncclAllReduce(uint64_t* in, uint64_t* out, int64_t count, int type, int, void* comm,
                  void* stream) {
  ncclSend(in, count, type, kAll, comm, stream);
  return ncclRecv(out, count, type, kAll, comm, stream);
}

int ncclGroupStart() { return in_group = nullptr, kSuccess; }

int ncclGroupEnd() {
  if (!in_group) return kSuccess;
  return in_group->status == kSuccess ? in_group->Offer() : kInvalidUsage;
}
}
