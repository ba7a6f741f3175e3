// The kernel that builds the histograms of features with up to 256 bins, 32 features at a time.
//
// In shared memory each bin has a row of 32 words for gradients and then 32 for Hessians. A word's
// place in its row is its column. In a group narrower than 32, each feature has several columns.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/shared_sums.cuh"
#include "cuda/shares.cuh"

namespace lightgbm_spark {

constexpr int kWordsOfBin = 2 * kGroupFeatures;
// Carries usually go to the global histogram. But in a feature of few bins, or in the commonest
// categories, all blocks would contend for the same cells. So up to this many of the first bins
// have a second row in shared memory, for the high halves of their sums.
constexpr int kMaxHotBins = 16;

// How a row's gradient and Hessian are added.
enum class Adding {
  kFloats,
  kUnitHessians,  // The Hessians are counts, which never carry.
  kQuantized,
  kPacked  // Quantized to so few levels that one word holds both sums, in 16 bits each.
};

// Between two drains of the packed words, the Hessians in one of them must add up to less than
// this.
constexpr int kPackedRoom = 1 << 15;
constexpr int kMaxPackedLevels = (kPackedRoom - 1) / kMaxHistogramThreads;

// A row's gradient and bins, in registers. After Turn, byte n holds the bin of feature n ^ lane.
template <int kWords, bool kIsQuantized>
struct LoadedRow {
  // A row below 0 adds nothing.
  __device__ LoadedRow(const uint8_t* bins, const FixedGradients& gradients, int row,
                       unsigned lane) {
    if (row < 0) return;
    gradient = LoadGradient<kIsQuantized>(gradients, row);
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

// One block's histogram of one share, in shared memory.
template <int kStride, Adding kAdding>
struct SharedHistogram {
  static constexpr bool kIsPacked = kAdding == Adding::kPacked;
  static constexpr bool kIsQuantized = kIsPacked || kAdding == Adding::kQuantized;
  using Row = LoadedRow<kStride / 4, kIsQuantized>;

  // Step n updates column n ^ lane, so the lanes of a warp always use 32 different banks. `used`
  // marks the steps that are not padding.
  __device__ void Add(Row row, const FixedGradients& gradients, unsigned used) const {
    const unsigned lane = threadIdx.x % 32;
    row.Turn(lane);
    const Sums value = FixLoaded<kIsQuantized>(gradients, row.gradient);
    Addend g{value.g}, h{value.h};
#pragma unroll
    for (int n = kStride - 1; n >= 0; --n) {
      // The byte offset is 256 times the bin plus four times the column.
      const unsigned offset = __byte_perm(row.words[n / 4], 4 * lane, 0x5504 | n % 4 << 4) ^ 4 * n;
      unsigned* word = reinterpret_cast<unsigned*>(reinterpret_cast<char*>(words) + offset);
      if constexpr (kIsPacked) {
        atomicAdd(word, (static_cast<unsigned>(value.g) << 16) + static_cast<unsigned>(value.h));
      } else if constexpr (kAdding == Adding::kUnitHessians) {
        g.AddTo(word);
        atomicAdd(word + kGroupFeatures, static_cast<unsigned>(value.h));
      } else {
        g.AddTo(word);
        h.AddTo(word + kGroupFeatures);
      }
    }
    const unsigned with_rest = kIsPacked ? 0 : (g.WithRest() | h.WithRest()) & used;
    for (unsigned left = with_rest; left; left &= left - 1) {
      const unsigned n = __ffs(left) - 1, bin = row.Byte(n), column = n ^ lane;
      if (bin < hot_bins) {
        unsigned* high = words + (bins + bin) * kWordsOfBin + column;
        if (g.Rest(n) != 0) atomicAdd(high, g.Rest(n));
        if (h.Rest(n) != 0) atomicAdd(high + kGroupFeatures, h.Rest(n));
      } else {
        Sums& cell = global[bin * kStride + column % kStride];
        AddGlobal(&cell.g, g.Rest(n) * kHighUnit);
        AddGlobal(&cell.h, h.Rest(n) * kHighUnit);
      }
    }
  }

  __device__ static Sums Unpacked(unsigned word) {
    return {static_cast<int>(word ^ kMiddle) >> 16, word & 0xffff};
  }

  // Moves the packed words that are more than half full to the global histogram.
  __device__ void Drain() const {
    __syncthreads();
    for (unsigned at = threadIdx.x; at < bins * kGroupFeatures; at += blockDim.x) {
      const unsigned bin = at / kGroupFeatures, column = at % kGroupFeatures;
      unsigned& word = words[bin * kWordsOfBin + column];
      const Sums sums = Unpacked(word);
      if (sums.h < kPackedRoom && abs(static_cast<int>(sums.g)) < kPackedRoom / 2) continue;
      word = kMiddle;
      if (column % kStride >= features) continue;
      AddGlobal(&global[bin * kStride + column % kStride].g, sums.g);
      AddGlobal(&global[bin * kStride + column % kStride].h, sums.h);
    }
    __syncthreads();
  }

  // Neighbouring threads take a cell's gradient and its Hessian.
  __device__ void Flush() const {
    __syncthreads();
    for (unsigned at = threadIdx.x; at < bins * 2 * kStride; at += blockDim.x) {
      const unsigned bin = at / (2 * kStride), feature = at / 2 % kStride, is_hessian = at % 2;
      const unsigned* own = words + bin * kWordsOfBin + feature;
      if (!kIsPacked) own += is_hessian * kGroupFeatures;
      int64_t sum = 0;
#pragma unroll
      for (int column = 0; column < kGroupFeatures; column += kStride) {
        if constexpr (kIsPacked) {
          sum += is_hessian ? Unpacked(own[column]).h : Unpacked(own[column]).g;
        } else {
          sum += SumIn(own[column]);
          if (bin < hot_bins) sum += SumIn(own[bins * kWordsOfBin + column]) * kHighUnit;
        }
      }
      if (feature < features) AddGlobal(&global->g + at, sum);
    }
  }

  unsigned* words;
  unsigned features, bins, hot_bins;
  Sums* global;
};

template <int kStride, Adding kAdding>
__device__ void BuildGroup(const HistogramWave& wave, const Group& group, int hot_bins) {
  using Histogram = SharedHistogram<kStride, kAdding>;
  const uint8_t* bins = wave.bins.bytes + wave.bins.Offset(group.column, 0);
  const unsigned lane = threadIdx.x % 32, threads = blockDim.x;
  unsigned used = 0;
  for (unsigned n = 0; n < kStride; ++n)
    used |= unsigned{(n ^ lane) % kStride < group.features} << n;
  const unsigned rows_between_drains =
      Histogram::kIsPacked ? (kPackedRoom - 1) / (wave.gradients.levels * threads) * threads : 0;

  ForEachShare(wave, group, 4 * group.bins, [&](const Share& share) {
    // A row is loaded one iteration before it is added, and its index two iterations before.
    typename Histogram::Row next(bins, wave.gradients, share.RowAt(threadIdx.x), lane);
    int later = share.RowAt(threadIdx.x + threads);
    const Histogram histogram{
        ClearedWords((group.bins + hot_bins) * kWordsOfBin), static_cast<unsigned>(group.features),
        static_cast<unsigned>(group.bins), static_cast<unsigned>(hot_bins), share.histogram};
    for (unsigned at = threadIdx.x, end = 0;;) {
      end = Histogram::kIsPacked ? min(end + rows_between_drains, share.count) : share.count;
      for (; at - lane < end; at += threads) {
        const auto row = next;
        next = {bins, wave.gradients, later, lane};
        later = share.RowAt(at + 2 * threads);
        histogram.Add(row, wave.gradients, used);
        // Lanes that handled a carry would otherwise run the next iteration apart from the others.
        __syncwarp();
      }
      if (end == share.count) break;
      histogram.Drain();
    }
    histogram.Flush();
  });
}

template <Adding kAdding>
__global__ void __launch_bounds__(kMaxHistogramThreads)
    ByteHistogramKernel(const __grid_constant__ HistogramWave wave, int hot_bins) {
  AwaitEarlierKernel();
  const Group group = wave.groups[blockIdx.x];
  switch (group.cell_stride) {
    case 4:
      return BuildGroup<4, kAdding>(wave, group, hot_bins);
    case 8:
      return BuildGroup<8, kAdding>(wave, group, hot_bins);
    case 16:
      return BuildGroup<16, kAdding>(wave, group, hot_bins);
    default:
      return BuildGroup<kGroupFeatures, kAdding>(wave, group, hot_bins);
  }
}

}  // namespace lightgbm_spark
