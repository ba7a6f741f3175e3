// The histogram kernels. They build 64-bit sums with 32-bit atomics in shared memory, which are
// several times faster than 64-bit ones. A block handles one group of features, and a share of the
// rows of all nodes in the wave.
#pragma once

#include "cuda/warp.cuh"
#include "kernels/wave.h"

namespace lightgbm_spark {

constexpr int kHistogramThreads = 512;
constexpr int kHistogramBlocksAtOnce = 2;
// These cells take 64 KiB, the most shared memory that compute capability 7.5 gives a block.
constexpr int kSharedCells = kByteBins * kGroupFeatures;
constexpr int kBytesPerSharedCell = 2 * sizeof(unsigned);

__device__ inline void AddGlobal(int64_t* cell, int64_t value) {
  if (value != 0) AtomicAdd(cell, value);
}

// Shared words start at the middle of their range. A sum of values of both signs stays near its
// start, so from 0 it would wrap around all the time.
constexpr unsigned kMiddle = 1u << 31;

__device__ inline unsigned* ClearedWords(int count) {
  extern __shared__ unsigned words[];
  for (int at = threadIdx.x; at < count; at += kHistogramThreads) words[at] = kMiddle;
  __syncthreads();
  return words;
}

// A 64-bit value whose low half is added to up to 32 words of shared memory. The high half and any
// carry, which seldom add up to anything, go to the global histogram afterwards. Carries are
// collected as bits, because a branch on each atomic's result would make the next atomic wait.
struct Addend {
  int64_t value;
  unsigned carries = 0;  // A bit for each word. The lowest belongs to the word added last.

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
  // Returns a mask of the words for which Rest is not 0.
  __device__ unsigned WithRest() const {
    return value >> 32 == 0 ? carries : value >> 32 == -1 ? ~carries : ~0u;
  }
};

// The rows of one node that a block handles, and that node's histogram cells for the block's group.
struct Share {
  const int* rows;
  unsigned count;
  Sums* histogram;

  __device__ int RowAt(unsigned at) const { return at < count ? rows[at] : -1; }
};

// A block's part of the work of all jobs. Both ends count from the start of its first job.
struct Stretch {
  int64_t from, until;
  int first_job;
};

// Only the device knows how many rows each node has, so the blocks divide the work themselves. Each
// thread measures one job as its rows plus `overhead`. Shared memory is used as scratch space.
__device__ inline Stretch StretchOfBlock(const HistogramWave& wave, int overhead) {
  constexpr int kWarps = kHistogramThreads / 32;
  static_assert(2 * kMaxWaveWidth <= kHistogramThreads);
  extern __shared__ int64_t of_warps[];
  Stretch& found = *reinterpret_cast<Stretch*>(of_warps + kWarps);

  const int job = threadIdx.x;
  const int64_t own = job < wave.count ? int64_t{overhead} + wave.Rows(wave.jobs[job]).count : 0;
  int64_t before = RunningSumInWarp(own) - own, all = 0;
  if (job % 32 == 31) of_warps[job / 32] = before + own;
  __syncthreads();
#pragma unroll
  for (int warp = 0; warp < kWarps; ++warp) {
    all += of_warps[warp];
    if (warp < job / 32) before += of_warps[warp];
  }
  if (own > 0) {
    const int64_t from = all * blockIdx.x / gridDim.x - before;
    if (from >= 0 && from < own) found = {from, all * (blockIdx.x + 1) / gridDim.x - before, job};
  }
  __syncthreads();
  const Stretch stretch = found;
  __syncthreads();
  return stretch;
}

template <class Build>
__device__ void ForEachShare(const HistogramWave& wave, const Group& group, Build build) {
  // Clearing and flushing a node's cells takes as long as adding this many rows.
  const int overhead = 4 * min(group.bins, kSharedCells);
  const Stretch stretch = StretchOfBlock(wave, overhead);
  // `from` and `until` count from the first row of the current node.
  int64_t from = stretch.from - overhead, until = stretch.until - overhead;
  for (int job = stretch.first_job; job < wave.count && until > 0; ++job) {
    const RowRange range = wave.Rows(wave.jobs[job]);
    const int64_t first = Max<int64_t>(from, 0), end = Min<int64_t>(until, range.count);
    if (first < end) {
      build(Share{wave.orders[range.order] + range.begin + first,
                  static_cast<unsigned>(end - first),
                  wave.Histogram(wave.jobs[job]) + group.first_cell});
      __syncthreads();
    }
    from -= int64_t{overhead} + range.count;
    until -= int64_t{overhead} + range.count;
  }
}

// A row's gradient and bins, in registers. After Turn, byte n holds the bin of feature n ^ lane.
template <int kWords>
struct LoadedRow {
  // A row below 0 adds nothing.
  __device__ LoadedRow(const uint8_t* bins, const Gradient* gradients, int row, unsigned lane) {
    if (row < 0) return;
    gradient = gradients[row];
    bins += int64_t{row} * 4 * kWords;
    if constexpr (kWords >= 4) {
#pragma unroll
      for (int half = 0; half < kWords / 4; ++half) {
        const uint4 four =
            __ldg(reinterpret_cast<const uint4*>(bins) + (half ^ lane / 16) % (kWords / 4));
        words[4 * half] = four.x, words[4 * half + 1] = four.y;
        words[4 * half + 2] = four.z, words[4 * half + 3] = four.w;
      }
    } else {
#pragma unroll
      for (int n = 0; n < kWords; ++n)
        words[n] = __ldg(reinterpret_cast<const unsigned*>(bins) + (n ^ lane / 4) % kWords);
    }
  }

  __device__ void Turn(unsigned lane) {
    if constexpr (kWords >= 4) {
      SwapIf<1>(lane & 4);
      SwapIf<2>(lane & 8);
    }
#pragma unroll
    for (unsigned& word : words) word = __byte_perm(word, 0, 0x3210 ^ 0x1111 * (lane % 4));
  }

  // Returns byte n. Indexing `words` with a variable would move the array from registers to memory.
  __device__ unsigned Byte(unsigned n) const {
    unsigned found = 0;
#pragma unroll
    for (int at = 0; at < kWords; at += 2) {
      const unsigned of_pair = __byte_perm(words[at], words[(at + 1) % kWords], n % 8);
      found = n / 8 == at / 2 ? of_pair : found;
    }
    return found & 255;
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

  Gradient gradient{};
  unsigned words[kWords]{};
};

// Adds one thread's row to the shared histogram. Step n updates column n ^ lane, so the lanes of a
// warp always use 32 different banks. Each bin has 32 columns of gradients and then 32 of Hessians.
// In a narrower group, each feature has several columns. `used` marks the steps that are not
// padding.
template <int kStride>
__device__ void AddRow(LoadedRow<kStride / 4> row, Scale scale, unsigned used, unsigned* words,
                       Sums* histogram) {
  const unsigned lane = threadIdx.x % 32;
  row.Turn(lane);
  const Sums value = scale.Fix(row.gradient);
  Addend g{value.g}, h{value.h};
#pragma unroll
  for (int n = kStride - 1; n >= 0; --n) {
    // The byte offset is 256 times the bin plus four times the column.
    const unsigned offset = __byte_perm(row.words[n / 4], 4 * lane, 0x5504 | n % 4 << 4) ^ 4 * n;
    unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(words) + offset);
    g.AddTo(word);
    h.AddTo(word + kGroupFeatures);
  }
  for (unsigned left = (g.WithRest() | h.WithRest()) & used; left; left &= left - 1) {
    const unsigned n = __ffs(left) - 1;
    Sums& cell = histogram[row.Byte(n) * kStride + (n ^ lane) % kStride];
    AddGlobal(&cell.g, g.Rest(n));
    AddGlobal(&cell.h, h.Rest(n));
  }
}

template <int kStride>
__device__ void Flush(const unsigned* words, const Group& group, Sums* histogram) {
  for (int at = threadIdx.x; at < group.bins * 2 * kStride; at += kHistogramThreads) {
    const int bin = at / (2 * kStride), feature = at / 2 % kStride;
    const unsigned* own = words + (2 * bin + at % 2) * kGroupFeatures;
    int64_t sum = 0;
#pragma unroll
    for (int column = 0; column < kGroupFeatures; column += kStride)
      sum += int64_t{own[column + feature]} - kMiddle;
    if (feature < group.features) AddGlobal(&histogram->g + at, sum);
  }
}

template <int kStride>
__global__ void __launch_bounds__(kHistogramThreads, kHistogramBlocksAtOnce)
    ByteHistogramKernel(const __grid_constant__ HistogramWave wave, int first_group) {
  const Group group = wave.groups[first_group + blockIdx.y];
  const uint8_t* bins = wave.bins.Start(group.column);
  const unsigned lane = threadIdx.x % 32;
  unsigned used = 0;
  for (unsigned n = 0; n < kStride; ++n)
    used |= unsigned{(n ^ lane) % kStride < group.features} << n;

  ForEachShare(wave, group, [&](const Share& share) {
    // A row is loaded one iteration before it is added, and its index two iterations before.
    LoadedRow<kStride / 4> next(bins, wave.gradients, share.RowAt(threadIdx.x), lane);
    int later = share.RowAt(threadIdx.x + kHistogramThreads);
    unsigned* words = ClearedWords(group.bins * 2 * kGroupFeatures);
    for (unsigned at = threadIdx.x; at - lane < share.count; at += kHistogramThreads) {
      const auto row = next;
      next = {bins, wave.gradients, later, lane};
      later = share.RowAt(at + 2 * kHistogramThreads);
      AddRow<kStride>(row, wave.scale, used, words, share.histogram);
      // Lanes that handled a carry would otherwise run the next iteration apart from the others.
      __syncwarp();
    }
    __syncthreads();
    Flush<kStride>(words, group, share.histogram);
  });
}

// Builds the histogram of a feature with more than 256 bins. Bins that do not fit into shared
// memory are added in global memory. Categories are numbered from the commonest down, so threads
// seldom contend for those bins.
__global__ void __launch_bounds__(kHistogramThreads)
    WideHistogramKernel(const __grid_constant__ HistogramWave wave, int first_group) {
  const Group group = wave.groups[first_group + blockIdx.y];
  const int shared_bins = min(group.bins, kSharedCells);
  ForEachShare(wave, group, [&](const Share& share) {
    unsigned* words = ClearedWords(2 * shared_bins);
    for (unsigned at = threadIdx.x; at < share.count; at += kHistogramThreads) {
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
  });
}

}  // namespace lightgbm_spark
