// The kernel that builds the histograms of features with more than 256 bins.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/shared_sums.cuh"
#include "cuda/shares.cuh"

namespace lightgbm_spark {

// These take 64 KiB, the most shared memory that compute capability 7.5 gives a block.
constexpr int kSharedWideBins = 8192;

// Bins that do not fit into shared memory are added in global memory. Categories are numbered from
// the commonest down, so threads seldom contend for those bins.
template <bool kIsQuantized>
__global__ void __launch_bounds__(kMaxHistogramThreads)
    WideHistogramKernel(const __grid_constant__ HistogramWave wave, int first_group) {
  constexpr int kRowsAtOnce = 4;
  AwaitEarlierKernel();
  const Group group = wave.groups[first_group + blockIdx.x];
  const int shared_bins = min(group.bins, kSharedWideBins);
  ForEachShare(wave, group, shared_bins, [&](const Share& share) {
    unsigned* words = ClearedWords(2 * shared_bins);
    for (unsigned at = threadIdx.x; at < share.count; at += kRowsAtOnce * blockDim.x) {
      int rows[kRowsAtOnce], bins[kRowsAtOnce];
      Gradient loaded[kRowsAtOnce];
#pragma unroll
      for (int n = 0; n < kRowsAtOnce; ++n) rows[n] = share.RowAt(at + n * blockDim.x);
#pragma unroll
      for (int n = 0; n < kRowsAtOnce; ++n) {
        bins[n] = wave.bins.GetDense(group.column, max(rows[n], 0));
        loaded[n] = LoadGradient<kIsQuantized>(wave.gradients, max(rows[n], 0));
      }
#pragma unroll
      for (int n = 0; n < kRowsAtOnce; ++n) {
        if (rows[n] < 0) break;
        Sums rest = FixLoaded<kIsQuantized>(wave.gradients, loaded[n]);
        if (bins[n] < shared_bins) {
          Addend g{rest.g}, h{rest.h};
          g.AddTo(words + bins[n]);
          h.AddTo(words + shared_bins + bins[n]);
          rest = {g.Rest(0) * kHighUnit, h.Rest(0) * kHighUnit};
        }
        AddGlobal(&share.histogram[bins[n]].g, rest.g);
        AddGlobal(&share.histogram[bins[n]].h, rest.h);
      }
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < shared_bins; bin += blockDim.x) {
      AddGlobal(&share.histogram[bin].g, SumIn(words[bin]));
      AddGlobal(&share.histogram[bin].h, SumIn(words[shared_bins + bin]));
    }
  });
}

}  // namespace lightgbm_spark
