// Stands in front of an NCCL, and makes one worker go wrong at a known point. A test asks for a
// fault by creating a file in NCCL_FAULTS_FOLDER. The first worker to delete that file has it.

#include <dlfcn.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

constexpr int kSystemError = 2;

struct Id {
  char bytes[128];
};

std::string PathOf(const char* name) {
  return std::string(std::getenv("NCCL_FAULTS_FOLDER")) + "/" + name;
}

bool Takes(const char* fault) { return std::remove(PathOf(fault).c_str()) == 0; }

template <class... Arguments>
int Forward(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

extern "C" int ncclCommInitRankConfig(void** comm, int size, Id id, int rank, void* config) {
  return Takes("refuse") ? kSystemError : Forward(__func__, comm, size, id, rank, config);
}

// A worker that ends here leaves the others waiting within the collective.
extern "C" int ncclGroupEnd() {
  if (Takes("die")) std::raise(SIGKILL);
  if (Takes("freeze")) std::raise(SIGSTOP);
  const int status = Forward(__func__);
  return Takes("fail") ? kSystemError : status;
}

// Leaves a mark for each communicator that has been closed.
extern "C" int ncclCommAbort(void* comm) {
  const int status = Forward(__func__, comm);
  std::ofstream(PathOf("closed"), std::ios::app) << '.';
  return status;
}
