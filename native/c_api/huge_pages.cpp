// Asks for huge pages for the library's large arrays, such as the labels of a Dataset. Filling
// those takes several times as long with a page fault for every 4 KiB. The linker routes all of the
// library's own calls of `operator new` through here.
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

extern "C" {
void* __real__Znwm(size_t bytes);

__attribute__((visibility("hidden"))) void* __wrap__Znwm(size_t bytes) {
  // From this size on, glibc gives an array a mapping of its own, so the advice ends with it.
  constexpr size_t kLargeBytes = 32 << 20, kHugePage = 2 << 20;
  void* memory = __real__Znwm(bytes);
  if (bytes >= kLargeBytes) {
    const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
    madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / kHugePage * kHugePage,
            MADV_HUGEPAGE);
  }
  return memory;
}
}
