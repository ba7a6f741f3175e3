// Implements the Kernels interface on an NVIDIA GPU. Each instance uses one CUDA stream of its own.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <string>

#include "cuda/histogram.cuh"
#include "cuda/partition.cuh"
#include "cuda/sorting.cuh"
#include "kernels/kernels.h"

namespace lightgbm_spark {
namespace {

constexpr int kThreads = 128;
constexpr size_t kPinnedBytes = 64 << 10;

struct CopyWords {
  int* to;
  const int* from;

  __device__ void operator()(int64_t index) const { to[index] = from[index]; }
};

// The number of blocks that should fit on one multiprocessor, which limits each block's registers.
template <class Op>
constexpr int kBlocksAtOnce = 1;
template <>
constexpr int kBlocksAtOnce<SearchSegments<true>> = 5;

template <class Op>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce<Op>)
    MapKernel(int64_t count, const __grid_constant__ Op op) {
  const int64_t index = int64_t{kThreads} * blockIdx.x + threadIdx.x;
  if (index < count) op(index);
}

template <class Op>
__global__ void __launch_bounds__(kThreads)
    ReduceKernel(int64_t count, const __grid_constant__ Op op, Totals* result) {
  Totals own{};
#pragma unroll 4
  for (int64_t index = int64_t{kThreads} * blockIdx.x + threadIdx.x; index < count;
       index += int64_t{kThreads} * gridDim.x) {
    own.Add(op(index));
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    Totals other;
    for (int n = 0; n < Totals::kSums; ++n)
      other.sums[n] = __shfl_down_sync(kWholeWarp, own.sums[n], distance);
    for (int n = 0; n < Totals::kMaxima; ++n)
      other.maxima[n] = __shfl_down_sync(kWholeWarp, own.maxima[n], distance);
    own.Add(other);
  }
  if (threadIdx.x % 32 != 0) return;
  for (int n = 0; n < Totals::kSums; ++n) AddGlobal(&result->sums[n], own.sums[n]);
  for (int n = 0; n < Totals::kMaxima; ++n) {
    if (own.maxima[n] != 0) atomicMax(&result->maxima[n], own.maxima[n]);
  }
}

void Check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, or the next fit in this thread would see it.
  throw std::runtime_error(std::string("The CUDA Tree Learner failed to ") + doing + ": " +
                           cudaGetErrorString(status) + ".");
}

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(int device) : device_(device) {
    Check(cudaSetDevice(device), ("open GPU " + std::to_string(device)).c_str());
    Check(cudaGetDeviceProperties(&properties_, device), "query the GPU");
    for (const auto kernel :
         {ByteHistogramKernel<4>, ByteHistogramKernel<8>, ByteHistogramKernel<16>,
          ByteHistogramKernel<32>, WideHistogramKernel}) {
      Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 kSharedCells * kBytesPerSharedCell),
            "load its kernels");
    }
    cudaStream_t stream;
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream);
    void* totals;
    Check(cudaMalloc(&totals, sizeof(Totals)), "allocate memory");
    totals_.reset(static_cast<Totals*>(totals));
    void* pinned;
    Check(cudaMallocHost(&pinned, kPinnedBytes), "allocate memory on the host");
    pinned_.reset(pinned);
  }

  std::string DeviceName() override { return properties_.name; }

  size_t FreeBytes() override {
    size_t free, total;
    Stream();
    Check(cudaMemGetInfo(&free, &total), "query the GPU's memory");
    return free;
  }

  void* Allocate(size_t bytes) override {
    Stream();
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status != cudaErrorMemoryAllocation) Check(status, "allocate memory");
    cudaGetLastError();
    return memory;
  }

  // Waits first for any work that may still use the memory.
  void Free(void* memory) noexcept override {
    cudaSetDevice(device_);
    cudaStreamSynchronize(stream_.get());
    cudaFree(memory);
    cudaGetLastError();
  }

  // From pageable memory, the call returns once the source has been read.
  void Upload(void* to, const void* from, size_t bytes) override {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, Stream()), "copy to the GPU");
  }

  // Every wave ends with a small download. For those, a kernel writes straight to pinned host
  // memory, which avoids the wait for the GPU's copy engine.
  void Download(void* to, const void* from, size_t bytes) override {
    const std::lock_guard lock(downloading_);  // Several threads may read scores at once.
    const bool is_small = bytes <= kPinnedBytes && bytes % sizeof(int) == 0;
    if (is_small) {
      Start(bytes / sizeof(int),
            CopyWords{static_cast<int*>(pinned_.get()), static_cast<const int*>(from)});
    } else {
      Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, Stream()),
            "copy from the GPU");
    }
    Check(cudaStreamSynchronize(stream_.get()), "run its kernels");
    if (is_small) std::memcpy(to, pinned_.get(), bytes);
  }

  void Copy(void* to, const void* from, size_t bytes) override {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, Stream()), "copy on the GPU");
  }

  void Zero(void* memory, size_t bytes) override {
    Check(cudaMemsetAsync(memory, 0, bytes, Stream()), "clear memory");
  }

  void ForEach(int64_t count, const Map& map) override {
    std::visit([&](const auto& op) { Start(count, op); }, map);
  }

  Totals Reduce(int64_t count, const Reduction& reduction) override {
    const int blocks = static_cast<int>(
        std::clamp<int64_t>(DivideUp(count, 8 * kThreads), 1, 8 * properties_.multiProcessorCount));
    Zero(totals_.get(), sizeof(Totals));
    std::visit(
        [&](const auto& op) {
          ReduceKernel<<<blocks, kThreads, 0, Stream()>>>(count, op, totals_.get());
        },
        reduction);
    CheckLaunch();
    Totals totals;
    Download(&totals, totals_.get(), sizeof totals);
    return totals;
  }

  void Partition(const PartitionWave& wave) override {
    // With a row split, a worker may have no row in any node of a wave.
    if (wave.tiles == 0) return;
    PartitionKernel<<<wave.tiles, kPartitionThreads, 0, Stream()>>>(wave);
    CheckLaunch();
  }

  void BuildHistograms(const HistogramWave& wave, const Layout& layout) override {
    // Only the last group of bytes can be narrower than the others.
    const int bytes = layout.byte_groups, all = static_cast<int>(layout.groups.size());
    const int last = bytes > 0 ? layout.groups[bytes - 1].cell_stride : kGroupFeatures;
    const int full = bytes - (last < kGroupFeatures);
    const auto narrow = last == 4   ? ByteHistogramKernel<4>
                        : last == 8 ? ByteHistogramKernel<8>
                                    : ByteHistogramKernel<16>;
    Launch(ByteHistogramKernel<kGroupFeatures>, wave, layout, 0, full, kGroupFeatures);
    Launch(narrow, wave, layout, full, bytes, kGroupFeatures);
    Launch(WideHistogramKernel, wave, layout, bytes, all, 1);
  }

  int Sort(double* keys, float* values, int count) override {
    int sorted_at;
    WithScratch([&](void* scratch, size_t* bytes) {
      return SortPairs(scratch, bytes, keys, values, count, &sorted_at, Stream());
    });
    return sorted_at;
  }

  void PrefixSum(int64_t* values, int count) override {
    WithScratch([&](void* scratch, size_t* bytes) {
      return RunningSums(scratch, bytes, values, count, Stream());
    });
  }

 private:
  // The C API may be called from any thread, and each thread has a current device of its own.
  cudaStream_t Stream() {
    Check(cudaSetDevice(device_), "select the GPU");
    return stream_.get();
  }

  static void CheckLaunch() { Check(cudaGetLastError(), "start a kernel"); }

  template <class Op>
  void Start(int64_t count, const Op& op) {
    if (count == 0) return;
    const unsigned blocks = static_cast<unsigned>(DivideUp(count, kThreads));
    MapKernel<<<blocks, kThreads, 0, Stream()>>>(count, op);
    CheckLaunch();
  }

  template <class Algorithm>
  void WithScratch(Algorithm run) {
    size_t bytes = 0;
    Check(run(nullptr, &bytes), "start a kernel");
    if (bytes > scratch_bytes_ || !scratch_) {
      void* larger;
      Check(cudaMalloc(&larger, std::max<size_t>(bytes, 1)), "allocate memory");
      scratch_.reset(larger);
      scratch_bytes_ = bytes;
    }
    Check(run(scratch_.get(), &bytes), "start a kernel");
  }

  template <class Kernel>
  void Launch(Kernel kernel, const HistogramWave& wave, const Layout& layout, int begin, int end,
              int lanes) {
    constexpr int kMaxGridHeight = 65535;
    for (int first = begin; first < end; first += kMaxGridHeight) {
      const int groups = std::min(kMaxGridHeight, end - first);
      const int bins = layout.groups[first + groups - 1].bins;
      const int bytes = std::min(bins * lanes, kSharedCells) * kBytesPerSharedCell;
      kernel<<<dim3(BlocksOfGroup(wave, groups, bins), groups), kHistogramThreads, bytes,
               Stream()>>>(wave, first);
      CheckLaunch();
    }
  }

  // Chooses the number of blocks for each group. Every block ends by flushing its cells to global
  // memory, so there are only enough blocks to fill the GPU once. Where a flush costs little beside
  // the rows, they fill it a few times, which balances the load.
  int BlocksOfGroup(const HistogramWave& wave, int groups, int bins) const {
    constexpr int kMinRows = 1024;
    const int64_t rows = wave.expected_rows, worthwhile = wave.count + rows / kMinRows;
    const int64_t at_once = kHistogramBlocksAtOnce * properties_.multiProcessorCount;
    const int64_t rounds = std::clamp<int64_t>(rows * groups / (at_once * 64 * (bins + 8)), 1, 8);
    return static_cast<int>(std::clamp<int64_t>(rounds * at_once / groups, 1, worthwhile));
  }

  int device_;
  cudaDeviceProp properties_;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
  std::unique_ptr<Totals, decltype(&cudaFree)> totals_{nullptr, cudaFree};
  std::unique_ptr<void, decltype(&cudaFree)> scratch_{nullptr, cudaFree};
  std::unique_ptr<void, decltype(&cudaFreeHost)> pinned_{nullptr, cudaFreeHost};
  std::mutex downloading_;
  size_t scratch_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Kernels> OpenKernels(int device) { return std::make_unique<CudaKernels>(device); }

int CountDevices() {
  int count;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

}  // namespace lightgbm_spark
