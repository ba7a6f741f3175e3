// The jobs of one wave: as the host collects them, and as the kernels find them on the device.
#pragma once

#include <cstring>
#include <map>
#include <numeric>
#include <vector>

#include "collective/context.h"
#include "tree/split_finder.h"

namespace lightgbm_spark {

// What both forms of a wave have in common.
struct WaveShape {
  BinView partition_bins{};
  int unwritten_order = -1;  // An order that stands for all rows as they are stored, or -1.
  int tiles = 0;             // See PartitionWave.
  int64_t expected_rows = 0;
};

struct Wave : WaveShape {
  std::vector<PartitionWave::Job> partitions;
  std::vector<uint32_t> bitsets;
  std::vector<int> moved;  // The initial values of PartitionWave::moved.
  std::vector<HistogramWave::Job> histograms;
  std::vector<int64_t> histogram_rows;  // An estimate for each of those, on all workers.
  std::vector<SplitFinder::Request> requests;

  void AddPartition(RowRange rows, Rule rule) {
    partitions.push_back({rows, rule});
    tiles += static_cast<int>(DivideUp(rows.count, kTileRows));
    moved.insert(moved.end(), {0, 0});
  }

  void SortHistogramsByRows() {
    std::multimap<int64_t, HistogramWave::Job> sorted;
    for (size_t at = 0; at < histograms.size(); ++at)
      sorted.emplace(histogram_rows[at], histograms[at]);
    size_t at = 0;
    for (const auto& [rows, job] : sorted) histogram_rows[at] = rows, histograms[at++] = job;
  }

  // Returns the share of all rows that the histograms from `first` to before `end` have.
  double ShareOfRows(int first, int end) const {
    const auto rows = histogram_rows.begin();
    return std::reduce(rows + first, rows + end, 1.0) /
           std::reduce(rows, histogram_rows.end(), 1.0);
  }
};

struct DeviceWave : WaveShape {
  const PartitionWave::Job* partitions;
  const uint32_t* bitsets;
  int* moved;
  const HistogramWave::Job* histograms;
  const SearchNode* nodes;
  int partition_count, histogram_count;

  // Returns the wave with only some of its histograms. The first batch partitions all rows.
  DeviceWave Batch(int first, int end, double share_of_rows) const {
    DeviceWave batch = *this;
    batch.histograms += first;
    batch.histogram_count = end - first;
    batch.expected_rows = static_cast<int64_t>(share_of_rows * expected_rows);
    if (first > 0) batch.partition_count = batch.tiles = 0;
    return batch;
  }
};

// Sends a wave in a single copy, because even the smallest copy takes as long as a kernel launch.
class WaveUpload {
 public:
  explicit WaveUpload(const ContextPtr& context) : on_device_(context, "the nodes of a wave") {}

  // The result is valid until the next call.
  DeviceWave Send(const Wave& wave, const std::vector<SearchNode>& nodes) {
    bytes_.clear();
    const size_t at_partitions = Add(wave.partitions), at_bitsets = Add(wave.bitsets),
                 at_moved = Add(wave.moved), at_histograms = Add(wave.histograms),
                 at_nodes = Add(nodes);
    on_device_.Assign(bytes_);
    return {wave,
            At<PartitionWave::Job>(at_partitions),
            At<uint32_t>(at_bitsets),
            At<int>(at_moved),
            At<HistogramWave::Job>(at_histograms),
            At<SearchNode>(at_nodes),
            static_cast<int>(wave.partitions.size()),
            static_cast<int>(wave.histograms.size())};
  }

 private:
  // Returns the array's offset.
  template <class T>
  size_t Add(const std::vector<T>& values) {
    const size_t place = bytes_.size(), size = values.size() * sizeof(T);
    bytes_.resize(place + DivideUp(size, 16) * 16);
    if (size > 0) std::memcpy(&bytes_[place], values.data(), size);
    return place;
  }

  template <class T>
  T* At(size_t place) const {
    return reinterpret_cast<T*>(on_device_.data() + place);
  }

  std::vector<uint8_t> bytes_;
  Buffer<uint8_t> on_device_;
};

}  // namespace lightgbm_spark
