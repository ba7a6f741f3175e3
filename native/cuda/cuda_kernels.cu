// Implements the Kernels interface on an NVIDIA GPU. Each instance uses one CUDA stream of its own.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <string>

#include "cuda/generic.cuh"
#include "cuda/histogram.cuh"
#include "cuda/partition.cuh"
#include "cuda/sorting.cuh"
#include "cuda/wide_histogram.cuh"

namespace lightgbm_spark {
namespace {

constexpr size_t kPinnedBytes = 64 << 10;
constexpr int kBinBytes = kWordsOfBin * sizeof(unsigned);

struct CopyWords {
  int* to;
  const int* from;

  __device__ void operator()(int64_t index) const { to[index] = from[index]; }
};

void Check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, or the next fit in this thread would see it.
  throw std::runtime_error(std::string("The CUDA Tree Learner failed to ") + doing + ": " +
                           cudaGetErrorString(status) + ".");
}

// How the histogram kernels are launched, which follows from a multiprocessor's shared memory.
struct HistogramShape {
  // LIGHTGBM_SPARK_SHARED_KIB lets tests give a large GPU the shapes of a smaller one.
  explicit HistogramShape(const cudaDeviceProp& device) {
    size_t room = device.sharedMemPerMultiprocessor;
    if (const char* limit = std::getenv("LIGHTGBM_SPARK_SHARED_KIB"))
      room = std::min<size_t>(room, std::stoul(limit) << 10);
    const int spare_bins = std::min(room, device.sharedMemPerBlockOptin) / kBinBytes - kByteBins;
    hot_bins = std::clamp(spare_bins, 0, kMaxHotBins);
    const int max_bytes = (kByteBins + hot_bins) * kBinBytes;
    const bool fits_two = 2 * (max_bytes + device.reservedSharedMemPerBlock) <= room;
    threads = fits_two ? kMinHistogramThreads : kMaxHistogramThreads;
    blocks_at_once = device.multiProcessorCount * kMaxHistogramThreads / threads;
  }

  // Chooses the number of blocks for each group. Every block ends by flushing its cells to global
  // memory, so there are only enough blocks to fill the GPU once. Where a flush costs little beside
  // the rows, they fill it a few times, which balances the load.
  dim3 Blocks(const HistogramWave& wave, int groups, int bins) const {
    constexpr int kMinRows = 1024;
    const int64_t rows = wave.expected_rows, worthwhile = wave.count + rows / kMinRows;
    const int64_t rounds =
        std::clamp<int64_t>(rows * groups / (blocks_at_once * 64 * (bins + 8)), 1, 8);
    return dim3(groups, std::clamp<int64_t>(rounds * blocks_at_once / groups, 1, worthwhile));
  }

  int threads, hot_bins;
  int64_t blocks_at_once;
};

auto ByteKernelFor(const FixedGradients& gradients) {
  if (gradients.has_unit_hessians) return ByteHistogramKernel<Adding::kUnitHessians>;
  if (!gradients.quantized) return ByteHistogramKernel<Adding::kFloats>;
  return gradients.levels <= kMaxPackedLevels ? ByteHistogramKernel<Adding::kPacked>
                                              : ByteHistogramKernel<Adding::kQuantized>;
}

cudaDeviceProp Open(int device) {
  cudaDeviceProp properties;
  Check(cudaSetDevice(device), ("open GPU " + std::to_string(device)).c_str());
  Check(cudaGetDeviceProperties(&properties, device), "query the GPU");
  return properties;
}

using Pinned = std::unique_ptr<void, decltype(&FreePinned)>;

class CudaKernels final : public Kernels {
 public:
  CudaKernels(int device, Priority priority)
      : device_(device), properties_(Open(device)), histograms_(properties_) {
    // The limit holds for the whole process, so it is the GPU's own and not this instance's.
    const int most =
        Min<int>((kByteBins + kMaxHotBins) * kBinBytes, properties_.sharedMemPerBlockOptin);
    for (const auto kernel :
         {ByteHistogramKernel<Adding::kFloats>, ByteHistogramKernel<Adding::kUnitHessians>,
          ByteHistogramKernel<Adding::kQuantized>, ByteHistogramKernel<Adding::kPacked>,
          WideHistogramKernel<false>, WideHistogramKernel<true>}) {
      Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
            "load its kernels");
    }
    cudaFuncAttributes compiled;
    Check(cudaFuncGetAttributes(&compiled, PartitionKernel), "load its kernels");
    overlaps_ = compiled.ptxVersion >= 90;
    // A kernel is loaded when it first runs, which can wait for all others. This one follows
    // NCCL's, which may wait for a dead worker until the host aborts it.
    Check(cudaFuncGetAttributes(&compiled, MapKernel<CopyHeads>), "load its kernels");
    cudaStream_t stream;
    const int rank = priority == Priority::kHigh ? -1 : 0;
    Check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, rank), "create a stream");
    stream_.reset(stream);
    cudaEvent_t event;
    Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    followed_.reset(event);
  }

  std::string DeviceName() override { return properties_.name; }

  std::string DeviceUuid() override {
    std::string text;
    for (const uint8_t byte : properties_.uuid.bytes) text += std::to_string(byte) + ".";
    return text;
  }

  size_t TotalBytes() override { return properties_.totalGlobalMem; }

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

  // Waits first for the work of all streams, since others than this one may use the memory.
  void Free(void* memory) noexcept override {
    cudaSetDevice(device_);
    cudaDeviceSynchronize();
    cudaFree(memory);
    cudaGetLastError();
  }

  // From pageable memory, the call returns once the source has been read.
  void Upload(void* to, const void* from, size_t bytes) override {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, Stream()), "copy to the GPU");
  }

  // For a small download, a kernel writes straight to pinned host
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
    Wait();
    if (is_small) std::memcpy(to, pinned_.get(), bytes);
  }

  void Copy(void* to, const void* from, size_t bytes) override {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, Stream()), "copy on the GPU");
  }

  void Zero(void* memory, size_t bytes) override {
    Check(cudaMemsetAsync(memory, 0, bytes, Stream()), "clear memory");
  }

  void* Outbox(size_t bytes) override {
    if (bytes > outbox_bytes_) {
      outbox_.reset(AllocatePinned(device_, 2 * bytes + kPinnedBytes));
      outbox_bytes_ = 2 * bytes + kPinnedBytes;
    }
    return outbox_.get();
  }

  void Wait() override { Check(cudaStreamSynchronize(Stream()), "run its kernels"); }

  bool IsIdle() override {
    const cudaError_t status = cudaStreamQuery(Stream());
    if (status != cudaErrorNotReady) Check(status, "run its kernels");
    return status == cudaSuccess;
  }

  void Follow(Kernels* other) override {
    const auto ahead = static_cast<cudaStream_t>(other->StreamHandle());
    Check(cudaEventRecord(followed_.get(), ahead), "order its streams");
    Check(cudaStreamWaitEvent(Stream(), followed_.get()), "order its streams");
  }

  void* StreamHandle() override { return Stream(); }

  void ForEach(int64_t count, const Map& map) override {
    std::visit([&](const auto& op) { Start(count, op); }, map);
  }

  void ForEachBlock(int64_t count, const BlockMap& map) override {
    std::visit(
        [&](const auto& op) {
          Launch(BlockKernel<std::decay_t<decltype(op)>>, {dim3(count), kBlockThreads}, op);
        },
        map);
  }

  void Reduce(int64_t count, const Reduction& reduction, Totals* totals) override {
    const dim3 blocks(
        Min<int64_t>(DivideUp(count, 4 * kReduceThreads), 8 * properties_.multiProcessorCount));
    std::visit(
        [&](const auto& op) {
          Launch(ReduceKernel<std::decay_t<decltype(op)>>, {blocks, kReduceThreads}, count, op,
                 totals);
        },
        reduction);
  }

  void RunWave(const PartitionWave& partition, const HistogramWave& wave,
               const Layout& layout) override {
    const dim3 blocks(partition.tiles + wave.count * ClearingBlocks(wave));
    Launch(PartitionKernel, {blocks, kPartitionThreads}, partition, wave);
    if (wave.count == 0) return;

    // In each kind of group, the last has the most bins.
    const int of_bytes = layout.byte_groups,
              wide = static_cast<int>(layout.groups.size()) - of_bytes;
    if (of_bytes > 0) {
      const int bins = layout.groups[of_bytes - 1].bins;
      const LaunchShape shape{histograms_.Blocks(wave, of_bytes, bins), histograms_.threads,
                              (bins + histograms_.hot_bins) * kBinBytes};
      Launch(ByteKernelFor(wave.gradients), shape, wave, histograms_.hot_bins);
    }
    if (wide > 0) {
      const int bins = std::min(layout.groups.back().bins, kSharedWideBins);
      // The kernel clears its words in runs of four.
      const int bytes = static_cast<int>(DivideUp(2 * bins, 4) * sizeof(uint4));
      Launch(wave.gradients.quantized ? WideHistogramKernel<true> : WideHistogramKernel<false>,
             {histograms_.Blocks(wave, wide, bins / 8), histograms_.threads, bytes}, wave,
             of_bytes);
    }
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

  template <class Kernel, class... Arguments>
  void Launch(Kernel kernel, LaunchShape shape, const Arguments&... arguments) {
    if (shape.blocks.x == 0) return;
    Check(LaunchKernel(kernel, shape, Stream(), overlaps_, arguments...), "start a kernel");
  }

  template <class Op>
  void Start(int64_t count, const Op& op) {
    constexpr int kBlocksOfMultiprocessor = 64;
    const int64_t enough = kBlocksOfMultiprocessor * properties_.multiProcessorCount * kMapThreads;
    const int each = static_cast<int>(std::clamp<int64_t>(count / enough, 1, 8));
    Launch(MapKernel<Op>, {dim3(DivideUp(count, each * kMapThreads)), kMapThreads}, count, each,
           op);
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

  int device_;
  cudaDeviceProp properties_;
  HistogramShape histograms_;
  bool overlaps_;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> followed_{nullptr, cudaEventDestroy};
  std::unique_ptr<void, decltype(&cudaFree)> scratch_{nullptr, cudaFree};
  Pinned pinned_{AllocatePinned(device_, kPinnedBytes), FreePinned}, outbox_{nullptr, FreePinned};
  std::mutex downloading_;
  size_t scratch_bytes_ = 0, outbox_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Kernels> OpenKernels(int device, Priority priority) {
  return std::make_unique<CudaKernels>(device, priority);
}

int CountDevices() {
  int count;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void* AllocatePinned(int device, size_t bytes) {
  void* memory;
  Check(cudaSetDevice(device), "select the GPU");
  Check(cudaMallocHost(&memory, bytes), "allocate memory on the host");
  return memory;
}

void FreePinned(void* memory) noexcept { cudaFreeHost(memory); }

}  // namespace lightgbm_spark
