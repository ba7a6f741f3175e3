// Builds 64-bit histograms with 32-bit atomics in shared memory, which are several times faster.
// A block takes a share of one node's rows and one group of features.
#pragma once

#include "cuda/partition.cuh"
#include "kernels/wave.h"

namespace lightgbm_spark {

constexpr int kHistogramThreads = 512;
constexpr int kHistogramBlocksAtOnce = 2;
// 64 KiB, the most that compute capability 7.5 gives a block.
constexpr int kSharedCells = kByteBins * kGroupFeatures;
constexpr int kBytesPerSharedCell = 2 * sizeof(unsigned);

__device__ inline void AddGlobal(int64_t* cell, int64_t value) {
  if (value != 0) atomicAdd(reinterpret_cast<unsigned long long*>(cell), value);
}

// Sums of both signs wander about their start, and from 0 they would wrap around all the time.
constexpr unsigned kMiddle = 1u << 31;

__device__ inline unsigned* ClearedWords(int count) {
  extern __shared__ unsigned words[];
  for (int at = threadIdx.x; at < count; at += kHistogramThreads) words[at] = kMiddle;
  __syncthreads();
  return words;
}

// A value whose low half goes to up to 32 words of shared memory. What a word cannot hold goes to
// the histogram afterwards, and that is seldom anything. A branch on each atomic's result would
// make the next one wait for it.
struct Addend {
  int64_t value;
  unsigned carries = 0;  // A bit for each word, the lowest for the last.

  __device__ void AddTo(unsigned* word) {
    const unsigned low = static_cast<unsigned>(value), before = atomicAdd(word, low);
    // The compiler would take five instructions for these two.
    asm("{ .reg .u32 sum; add.cc.u32 sum, %1, %2; addc.u32 %0, %0, %0; }"
        : "+r"(carries)
        : "r"(before), "r"(low));
  }
  __device__ int64_t Rest(int bit) const {
    return ((value >> 32) + (carries >> bit & 1)) * (int64_t{1} << 32);
  }
  // The bits at which the rest is not 0.
  __device__ unsigned WithRest() const {
    return value >> 32 == 0 ? carries : value >> 32 == -1 ? ~carries : ~0u;
  }
};

// The rows of this block's job, and which of them are this thread's.
struct BlockShare {
  __device__ BlockShare(const HistogramWave& wave, const BlockStarts& starts, const Group& group) {
    const int index = starts.JobOf(blockIdx.x);
    const RowRange range = wave.Rows(wave.jobs[index]);
    rows = wave.orders[range.order] + range.begin;
    count = range.count;
    first = (blockIdx.x - starts.of[index]) * kHistogramThreads + threadIdx.x;
    step = (starts.of[index + 1] - starts.of[index]) * kHistogramThreads;
    histogram = wave.Histogram(wave.jobs[index]) + group.first_cell;
  }

  __device__ int RowAt(unsigned at) const { return at < count ? rows[at] : -1; }

  const int* rows;
  unsigned count, first, step;
  Sums* histogram;
};

// A row's bins, in such an order that byte n is that of feature n ^ lane.
template <int kWords>
struct TurnedRow {
  __device__ TurnedRow(const uint8_t* row, unsigned lane) {
    if constexpr (kWords >= 4) {
#pragma unroll
      for (int half = 0; half < kWords / 4; ++half) {
        const uint4 four =
            __ldg(reinterpret_cast<const uint4*>(row) + (half ^ lane / 16) % (kWords / 4));
        words[4 * half] = four.x, words[4 * half + 1] = four.y;
        words[4 * half + 2] = four.z, words[4 * half + 3] = four.w;
      }
      SwapIf<1>(lane & 4);
      SwapIf<2>(lane & 8);
    } else {
#pragma unroll
      for (int n = 0; n < kWords; ++n)
        words[n] = __ldg(reinterpret_cast<const unsigned*>(row) + (n ^ lane / 4) % kWords);
    }
#pragma unroll
    for (unsigned& word : words) word = __byte_perm(word, 0, 0x3210 ^ 0x1111 * (lane % 4));
  }

  // Registers cannot be indexed.
  __device__ unsigned Byte(unsigned n) const {
    unsigned word = words[0];
#pragma unroll
    for (int at = 1; at < kWords; ++at) word = n / 4 == at ? words[at] : word;
    return word >> 8 * (n % 4) & 255;
  }

  template <int kDistance>
  __device__ void SwapIf(bool swaps) {
#pragma unroll
    for (int n = 0; n < kWords; ++n) {
      if (n & kDistance) continue;
      const unsigned lower = words[n], upper = words[n + kDistance];
      words[n] = swaps ? upper : lower;
      words[n + kDistance] = swaps ? lower : upper;
    }
  }

  unsigned words[kWords];
};

// A thread takes a row, and in step n adds it to column n ^ lane: so the lanes of a warp are always
// in 32 different banks. A bin has 32 columns of gradients and then 32 of Hessians. Where a group
// has fewer features, each has several columns.
template <int kStride>
__global__ void __launch_bounds__(kHistogramThreads, kHistogramBlocksAtOnce)
    ByteHistogramKernel(const __grid_constant__ HistogramWave wave,
                        const __grid_constant__ BlockStarts starts, int first_group) {
  const Group group = wave.groups[first_group + blockIdx.y];
  const BlockShare share(wave, starts, group);
  const uint8_t* bins = wave.bins.Start(group.column);
  const unsigned lane = threadIdx.x % 32;
  int next = share.RowAt(share.first);
  unsigned* words = ClearedWords(group.bins * 2 * kGroupFeatures);

  for (unsigned at = share.first; next >= 0;) {
    const uint8_t* row = bins + int64_t{next} * kStride;
    const Gradient gradient = wave.gradients[next];
    next = share.RowAt(at += share.step);
    const TurnedRow<kStride / 4> turned(row, lane);
    const Sums value = wave.scale.Fix(gradient);
    Addend g{value.g}, h{value.h};
#pragma unroll
    for (int n = kStride - 1; n >= 0; --n) {
      // 256 times the bin, plus four times the column.
      const unsigned offset =
          __byte_perm(turned.words[n / 4], 4 * lane, 0x5504 | n % 4 << 4) ^ 4 * n;
      unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(words) + offset);
      g.AddTo(word);
      h.AddTo(word + kGroupFeatures);
    }
    for (unsigned left = (g.WithRest() | h.WithRest()) & ~0u >> (32 - kStride); left;
         left &= left - 1) {
      const unsigned n = __ffs(left) - 1, feature = (n ^ lane) % kStride;
      Sums& cell = share.histogram[turned.Byte(n) * kStride + feature];
      AddGlobal(&cell.g, g.Rest(n));
      AddGlobal(&cell.h, h.Rest(n));
    }
  }
  __syncthreads();
  for (int at = threadIdx.x; at < group.bins * 2 * kStride; at += kHistogramThreads) {
    const int bin = at / (2 * kStride), feature = at / 2 % kStride;
    const unsigned* own = words + (2 * bin + at % 2) * kGroupFeatures;
    int64_t sum = 0;
#pragma unroll
    for (int column = 0; column < kGroupFeatures; column += kStride)
      sum += int64_t{own[column + feature]} - kMiddle;
    if (feature < group.features) AddGlobal(&share.histogram->g + at, sum);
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
  unsigned* words = ClearedWords(2 * shared_bins);
  for (unsigned at = share.first; at < share.count; at += share.step) {
    const int row = share.rows[at], bin = wave.bins.Get(group.column, row);
    Sums rest = wave.scale.Fix(wave.gradients[row]);
    if (bin < shared_bins) {
      Addend g{rest.g}, h{rest.h};
      g.AddTo(words + bin);
      h.AddTo(words + shared_bins + bin);
      rest = {g.Rest(0), h.Rest(0)};
    }
    AddGlobal(&share.histogram[bin].g, rest.g);
    AddGlobal(&share.histogram[bin].h, rest.h);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < shared_bins; bin += kHistogramThreads) {
    AddGlobal(&share.histogram[bin].g, int64_t{words[bin]} - kMiddle);
    AddGlobal(&share.histogram[bin].h, int64_t{words[shared_bins + bin]} - kMiddle);
  }
}

}  // namespace lightgbm_spark
