// The kernels as plain loops on the host, so that the learner can be tested without a GPU.
// HOST_KERNELS_BYTES limits the memory of this "device", and HOST_KERNELS_DEVICES says how many
// of them there are.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

#include "kernels/kernels.h"

namespace lightgbm_spark {
namespace {

class HostKernels final : public Kernels {
 public:
  explicit HostKernels(int device) : device_(device) {
    if (const char* limit = std::getenv("HOST_KERNELS_BYTES")) free_ = total_ = std::stoull(limit);
  }

  std::string DeviceName() override { return "host kernels"; }
  std::string DeviceUuid() override { return std::to_string(device_); }
  size_t TotalBytes() override { return total_; }
  size_t FreeBytes() override { return free_; }

  void* Allocate(size_t bytes) override {
    if (bytes > free_) return nullptr;
    // A GPU's new memory is not zero either.
    void* memory = std::memset(std::malloc(bytes), 0xa5, bytes);
    free_ -= sizes_[memory] = bytes;
    return memory;
  }

  void Free(void* memory) noexcept override {
    free_ += sizes_.extract(memory).mapped();
    std::free(memory);
  }

  void Upload(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void Download(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void Copy(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void Zero(void* memory, size_t bytes) override { std::memset(memory, 0, bytes); }

  void* Outbox(size_t bytes) override {
    outbox_.assign(bytes, 0xa5);
    return outbox_.data();
  }
  void Wait() override {}
  bool IsIdle() override { return true; }
  void Follow(Kernels*) override {}
  void* StreamHandle() override { return nullptr; }

  // Backwards, so that an op which counts on the order of its indices is found out.
  void ForEach(int64_t count, const Map& map) override {
    std::visit(
        [&](const auto& op) {
          while (count > 0) op(--count);
        },
        map);
  }

  void ForEachBlock(int64_t count, const BlockMap& map) override {
    std::visit(
        [&](const auto& op) {
          using Scratch = typename std::decay_t<decltype(op)>::Scratch;
          // A block's shared memory is not zero either.
          std::vector<uint8_t> scratch(sizeof(Scratch), 0xa5);
          while (count > 0) op(--count, *reinterpret_cast<Scratch*>(scratch.data()));
        },
        map);
  }

  void Reduce(int64_t count, const Reduction& reduction, Totals* totals) override {
    std::visit(
        [&](const auto& op) {
          while (count > 0) totals->Add(op(--count));
        },
        reduction);
  }

  void RunWave(const PartitionWave& partition, const HistogramWave& histograms,
               const Layout& layout) override {
    Partition(partition);
    BuildHistograms(histograms, layout);
  }

  int Sort(double* keys, float* values, int count) override {
    std::multimap<double, float> sorted;
    for (int at = 0; at < count; ++at) sorted.emplace(keys[at], values[at]);
    int at = count;
    for (const auto& [key, value] : sorted) keys[at] = key, values[at++] = value;
    return count;
  }

  void PrefixSum(int64_t* values, int count) override {
    std::partial_sum(values, values + count, values);
  }

 private:
  static void Partition(const PartitionWave& wave) {
    int64_t tiles = 0;
    for (int index = 0; index < wave.count; ++index) {
      const RowRange rows = wave.jobs[index].rows;
      if ((tiles += DivideUp(rows.count, kTileRows)) > wave.tiles)
        throw std::logic_error("A GPU would have too few blocks.");
      const Rule rule = wave.jobs[index].rule;
      int* to = wave.orders[rows.order ^ 1] + rows.begin;
      int &left = wave.moved[2 * index], &right = wave.moved[2 * index + 1];
      for (int at = 0; at < rows.count; ++at) {
        const int row = RowIn(wave.orders[rows.order], rows.begin + at);
        const bool is_left = rule.GoesLeft(wave.bins.Get(rule.column, row), wave.bitsets);
        to[is_left ? left++ : rows.count - ++right] = row;
      }
    }
  }

  static void BuildHistograms(const HistogramWave& wave, const Layout& layout) {
    for (int index = 0; index < wave.count; ++index) {
      if (wave.jobs[index].slot < 0) continue;
      const RowRange rows = wave.Rows(wave.jobs[index]);
      Sums* histogram = wave.Histogram(wave.jobs[index]);
      std::fill_n(histogram, wave.cells, Sums{});
      for (int at = 0; at < rows.count && !layout.IsSparse(); ++at) {
        const int row = RowIn(wave.orders[rows.order], rows.begin + at);
        const Sums value = wave.gradients.Of(row);
        for (const Feature& feature : layout.features) {
          if (!feature.is_held) continue;
          Sums& cell = histogram[feature.Cell(wave.bins.Get(feature.column, row))];
          cell = cell + value;
        }
      }
    }
  }

  int device_;
  std::vector<uint8_t> outbox_;
  size_t total_ = size_t{8} << 30, free_ = total_;
  std::unordered_map<void*, size_t> sizes_;
};

}  // namespace

int CountDevices() {
  const char* count = std::getenv("HOST_KERNELS_DEVICES");
  return count ? std::stoi(count) : 1;
}

void* AllocatePinned(int, size_t bytes) { return std::memset(std::malloc(bytes), 0xa5, bytes); }
void FreePinned(void* memory) noexcept { std::free(memory); }

std::unique_ptr<Kernels> OpenKernels(int device, Priority) {
  if (device >= CountDevices()) throw std::runtime_error("There is no such device.");
  return std::make_unique<HostKernels>(device);
}

}  // namespace lightgbm_spark
