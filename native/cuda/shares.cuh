// Shares out the rows of a wave's nodes among the blocks of a histogram kernel. A block handles one
// group of features, given by blockIdx.x, and one stretch of the rows of all nodes together.
#pragma once

#include "cuda/warp.cuh"
#include "kernels/wave.h"

namespace lightgbm_spark {

// A block has twice the least where a multiprocessor has the shared memory for only one block.
constexpr int kMinHistogramThreads = 512, kMaxHistogramThreads = 1024;

// The rows of one node that a block handles, and that node's histogram cells for the block's group.
struct Share {
  const int* order;
  unsigned first, count;
  Sums* histogram;

  __device__ int RowAt(unsigned at) const { return at < count ? RowIn(order, first + at) : -1; }
};

// A block's part of the work of all jobs. Both ends count from the start of its first job.
struct Stretch {
  int64_t from, until;
  int first_job;
};

// Only the device knows how many rows each node has, so the blocks divide the work themselves. Each
// thread measures one job as its rows plus `overhead`, if it has any. Shared memory is used as
// scratch space.
__device__ inline Stretch StretchOfBlock(const HistogramWave& wave, int overhead) {
  constexpr int kWarps = kMinHistogramThreads / 32;
  static_assert(2 * kMaxWaveWidth <= kMinHistogramThreads);
  extern __shared__ int64_t of_warps[];
  Stretch& found = *reinterpret_cast<Stretch*>(of_warps + kWarps);

  const int job = threadIdx.x;
  const int rows = job < wave.count ? wave.Rows(wave.jobs[job]).count : 0;
  const int64_t own = rows > 0 ? int64_t{overhead} + rows : 0;
  if (job == 0) found = {};
  int64_t before = RunningSumInWarp(own) - own, all = 0;
  if (job % 32 == 31 && job < kMinHistogramThreads) of_warps[job / 32] = before + own;
  __syncthreads();
  if (own > 0) {
#pragma unroll
    for (int warp = 0; warp < kWarps; ++warp) {
      all += of_warps[warp];
      if (warp < job / 32) before += of_warps[warp];
    }
    const int64_t from = all * blockIdx.y / gridDim.y - before;
    if (from >= 0 && from < own) found = {from, all * (blockIdx.y + 1) / gridDim.y - before, job};
  }
  __syncthreads();
  const Stretch stretch = found;
  __syncthreads();
  return stretch;
}

// `overhead` is the number of rows that take as long as clearing and flushing a node's cells.
template <class Build>
__device__ void ForEachShare(const HistogramWave& wave, const Group& group, int overhead,
                             Build build) {
  const Stretch stretch = StretchOfBlock(wave, overhead);
  // `from` and `until` count from the first row of the current node.
  int64_t from = stretch.from - overhead, until = stretch.until - overhead;
  for (int job = stretch.first_job; job < wave.count && until > 0; ++job) {
    const RowRange range = wave.Rows(wave.jobs[job]);
    if (range.count == 0) continue;
    const int64_t first = Max<int64_t>(from, 0), end = Min<int64_t>(until, range.count);
    if (first < end) {
      build(Share{wave.orders[range.order], static_cast<unsigned>(range.begin + first),
                  static_cast<unsigned>(end - first),
                  wave.Histogram(wave.jobs[job]) + group.first_cell});
      __syncthreads();
    }
    from -= int64_t{overhead} + range.count;
    until -= int64_t{overhead} + range.count;
  }
}

}  // namespace lightgbm_spark
