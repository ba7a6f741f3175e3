#include "collective/nccl_library.h"

#include <dlfcn.h>

namespace lightgbm_spark {

NcclLibrary::NcclLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) throw NcclError(dlerror());
  const auto find = [&](const char* name, auto& function) {
    void* found = dlsym(library, name);
    if (!found) throw NcclError(path + " is not NCCL 2.14 or newer");
    function = reinterpret_cast<std::decay_t<decltype(function)>>(found);
  };
  Status (*GetVersion)(int*);
  find("ncclGetVersion", GetVersion);
  find("ncclGetUniqueId", GetUniqueId);
  find("ncclCommInitRankConfig", CommInitRankConfig);
  find("ncclCommGetAsyncError", CommGetAsyncError);
  find("ncclCommAbort", CommAbort);
  find("ncclGroupStart", GroupStart);
  find("ncclGroupEnd", GroupEnd);
  find("ncclSend", Send);
  find("ncclRecv", Recv);
  find("ncclAllReduce", AllReduce);
  find("ncclGetErrorString", GetErrorString);
  find("ncclGetLastError", GetLastError);
  Check(GetVersion(&version));
}

NcclLibrary::Status NcclLibrary::Check(Status status) const {
  if (status == kSuccess || status == kInProgress) return status;
  const std::string details = GetLastError(nullptr);
  throw NcclError(GetErrorString(status) + (details.empty() ? "" : ": " + details));
}

}  // namespace lightgbm_spark
