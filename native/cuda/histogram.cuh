// Builds 64-bit histograms with 32-bit atomics in shared memory, which are several times faster.
// A block takes a share of one node's rows and one group of features.
#pragma once

#include "cuda/partition.cuh"
#include "kernels/wave.h"

namespace lightgbm_spark {

constexpr int kHistogramThreads = 1024;
// 64 KiB, the most that compute capability 7.5 gives a block.
constexpr int kSharedCells = kByteBins * kGroupFeatures;
constexpr int kBytesPerSharedCell = 2 * sizeof(unsigned);

__device__ inline void AddGlobal(int64_t* cell, int64_t value) {
  if (value != 0) atomicAdd(reinterpret_cast<unsigned long long*>(cell), value);
}

// The low words of a block's sums. What they cannot hold goes to the histogram at once.
class SharedSums {
 public:
  __device__ explicit SharedSums(int cells) : cells_(cells) {
    extern __shared__ unsigned words[];
    words_ = words;
    for (int at = threadIdx.x; at < 2 * cells; at += kHistogramThreads) words_[at] = kMiddle;
    __syncthreads();
  }

  __device__ void Add(int cell, Sums value, Sums* global) {
    AddWord(&words_[cell], value.g, &global->g);
    AddWord(&words_[cells_ + cell], value.h, &global->h);
  }

  // After a barrier.
  __device__ void Flush(int cell, Sums* global) const {
    AddGlobal(&global->g, int64_t{words_[cell]} - kMiddle);
    AddGlobal(&global->h, int64_t{words_[cells_ + cell]} - kMiddle);
  }

 private:
  // Sums of both signs wander about their start, and from 0 they would carry all the time.
  static constexpr unsigned kMiddle = 1u << 31;

  __device__ static void AddWord(unsigned* word, int64_t value, int64_t* global) {
    const unsigned low = static_cast<unsigned>(value), before = atomicAdd(word, low);
    const int high = static_cast<int>(value >> 32) + (before + low < before);
    if (high != 0) AddGlobal(global, int64_t{high} * (int64_t{1} << 32));
  }

  unsigned* words_;
  int cells_;
};

// The rows of this block's job, and which of the job's blocks it is.
struct BlockShare {
  __device__ BlockShare(const HistogramWave& wave, const BlockStarts& starts, const Group& group) {
    const int index = starts.JobOf(blockIdx.x);
    const RowRange range = wave.Rows(wave.jobs[index]);
    rows = wave.orders[range.order] + range.begin;
    count = range.count;
    block = blockIdx.x - starts.of[index];
    blocks = starts.of[index + 1] - starts.of[index];
    histogram = wave.Histogram(wave.jobs[index]) + group.first_cell;
  }

  const int* rows;
  unsigned count, block, blocks;
  Sums* histogram;
};

// Eight lanes share a row and read four bins each. The four rows of a warp take their bytes in
// different turns, so that at any moment its 32 lanes are at 32 features, and so in 32 banks.
__global__ void __launch_bounds__(kHistogramThreads)
    ByteHistogramKernel(const __grid_constant__ HistogramWave wave,
                        const __grid_constant__ BlockStarts starts, int first_group) {
  constexpr int kRowsAtOnce = kHistogramThreads / 8, kInFlight = 4;
  const Group group = wave.groups[first_group + blockIdx.y];
  const BlockShare share(wave, starts, group);
  SharedSums sums(group.bins * kGroupFeatures);

  const int word = threadIdx.x % 8, turn = threadIdx.x / 8, row_words = group.cell_stride / 4;
  const unsigned* words = reinterpret_cast<const unsigned*>(wave.bins.Start(group.column)) + word;
  for (unsigned first = share.block * kRowsAtOnce * kInFlight + turn;
       first < share.count && word < row_words; first += share.blocks * kRowsAtOnce * kInFlight) {
    int rows[kInFlight];
    unsigned bins[kInFlight];
    Gradient gradients[kInFlight];
#pragma unroll
    for (int n = 0; n < kInFlight; ++n) {
      const unsigned at = first + n * kRowsAtOnce;
      rows[n] = at < share.count ? share.rows[at] : -1;
    }
#pragma unroll
    for (int n = 0; n < kInFlight; ++n) {
      if (rows[n] < 0) continue;
      bins[n] = words[int64_t{rows[n]} * row_words];
      gradients[n] = wave.gradients[rows[n]];
    }
#pragma unroll
    for (int n = 0; n < kInFlight; ++n) {
      if (rows[n] < 0) continue;
      const Sums value = wave.scale.Fix(gradients[n]);
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        const int byte = (step + turn) % 4, lane = 4 * word + byte, bin = bins[n] >> 8 * byte & 255;
        sums.Add(bin * kGroupFeatures + lane, value,
                 share.histogram + bin * group.cell_stride + lane);
      }
    }
  }
  __syncthreads();
  const int lane = threadIdx.x % kGroupFeatures;
  for (int bin = threadIdx.x / kGroupFeatures; bin < group.bins && lane < group.features;
       bin += kHistogramThreads / kGroupFeatures) {
    sums.Flush(bin * kGroupFeatures + lane, share.histogram + bin * group.cell_stride + lane);
  }
}

// One feature of more than 256 bins. Categories are numbered from the commonest down, so the bins
// that do not fit into shared memory are those for which threads seldom contend.
__global__ void __launch_bounds__(kHistogramThreads)
    WideHistogramKernel(const __grid_constant__ HistogramWave wave,
                        const __grid_constant__ BlockStarts starts, int first_group) {
  const Group group = wave.groups[first_group + blockIdx.y];
  const BlockShare share(wave, starts, group);
  const int shared_bins = min(group.bins, kSharedCells);
  SharedSums sums(shared_bins);
  for (unsigned at = share.block * kHistogramThreads + threadIdx.x; at < share.count;
       at += share.blocks * kHistogramThreads) {
    const int row = share.rows[at], bin = wave.bins.Get(group.column, row);
    const Sums value = wave.scale.Fix(wave.gradients[row]);
    if (bin < shared_bins) {
      sums.Add(bin, value, share.histogram + bin);
    } else {
      AddGlobal(&share.histogram[bin].g, value.g);
      AddGlobal(&share.histogram[bin].h, value.h);
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < shared_bins; bin += kHistogramThreads) {
    sums.Flush(bin, share.histogram + bin);
  }
}

}  // namespace lightgbm_spark
