// The kernel that partitions the rows of all nodes of a wave in one launch, with a block for each
// tile of rows. Further blocks clear the histograms that the wave will build, which saves a launch.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/warp.cuh"
#include "kernels/wave.h"

namespace lightgbm_spark {

constexpr int kPartitionThreads = 256;
constexpr int kRowsPerThread = kTileRows / kPartitionThreads;
static_assert(kMaxWaveWidth <= kPartitionThreads);

// The blocks that clear one histogram.
PORTABLE int ClearingBlocks(const HistogramWave& wave) {
  return static_cast<int>(DivideUp(wave.cells, kTileRows));
}

__device__ inline void Clear(const HistogramWave& wave, unsigned block) {
  const auto [job, tile] = Divide(block, ClearingBlocks(wave));
  if (wave.jobs[job].slot < 0) return;
  auto* cells = reinterpret_cast<longlong2*>(wave.Histogram(wave.jobs[job])) + tile * kTileRows;
  const int count = min(kTileRows, wave.cells - tile * kTileRows);
  for (int at = threadIdx.x; at < count; at += kPartitionThreads) cells[at] = {0, 0};
}

struct Tile {
  int job, number;
};

// Finds the block's tile among those of all jobs, with a thread for each job. A spare block gets
// the job -1.
__device__ inline Tile TileOfBlock(const PartitionWave& wave) {
  constexpr int kWarps = kPartitionThreads / 32;
  __shared__ int of_warps[kWarps], found[2];
  const int job = threadIdx.x;
  const int own = job < wave.count ? DivideUp(wave.jobs[job].rows.count, kTileRows) : 0;
  int before = RunningSumInWarp(own) - own;
  if (job % 32 == 31) of_warps[job / 32] = before + own;
  if (job == 0) found[0] = -1;
  __syncthreads();
  for (int warp = 0; own > 0 && warp < job / 32; ++warp) before += of_warps[warp];
  const int number = static_cast<int>(blockIdx.x) - before;
  if (number >= 0 && number < own) found[0] = job, found[1] = number;
  __syncthreads();
  return {found[0], found[1]};
}

// Left rows fill the range from its start and right rows from its end, so one pass is enough.
__global__ void __launch_bounds__(kPartitionThreads)
    PartitionKernel(const __grid_constant__ PartitionWave wave,
                    const __grid_constant__ HistogramWave histograms) {
  AwaitEarlierKernel();
  if (blockIdx.x >= wave.tiles) return Clear(histograms, blockIdx.x - wave.tiles);
  __shared__ int in_tile[2], before_tile[2];
  if (threadIdx.x < 2) in_tile[threadIdx.x] = 0;
  const Tile tile = TileOfBlock(wave);
  if (tile.job < 0) return;
  const int index = tile.job, lane = threadIdx.x % 32;
  const PartitionWave::Job job = wave.jobs[index];
  const int* from = wave.orders[job.rows.order];
  int* to = wave.orders[job.rows.order ^ 1] + job.rows.begin;

  int rows[kRowsPerThread], sides[kRowsPerThread], places[kRowsPerThread];
  const int64_t first = int64_t{kTileRows} * tile.number + threadIdx.x;
#pragma unroll
  for (int n = 0; n < kRowsPerThread; ++n) {
    const int64_t at = first + n * kPartitionThreads;
    rows[n] = at < job.rows.count ? RowIn(from, job.rows.begin + at) : -1;
  }
  // The layout is told apart outside the loop, so that the dense loads overlap.
  if (wave.bins.IsSparse()) {
#pragma unroll
    for (int n = 0; n < kRowsPerThread; ++n)
      sides[n] = rows[n] < 0 ? -1 : wave.bins.sparse.Get(job.rule.column, rows[n]);
  } else {
#pragma unroll
    for (int n = 0; n < kRowsPerThread; ++n)
      sides[n] = rows[n] < 0 ? -1 : wave.bins.GetDense(job.rule.column, rows[n]);
  }
#pragma unroll
  for (int n = 0; n < kRowsPerThread; ++n) {
    if (rows[n] >= 0) sides[n] = !job.rule.GoesLeft(sides[n], wave.bitsets);
    const unsigned left = __ballot_sync(kWholeWarp, sides[n] == 0);
    const unsigned right = __ballot_sync(kWholeWarp, sides[n] == 1);
    // Lanes 0 and 1 claim places for the warp's two sides.
    const int claimed = lane < 2 ? atomicAdd(&in_tile[lane], __popc(lane ? right : left)) : 0;
    const unsigned earlier = (sides[n] == 1 ? right : left) & ((1u << lane) - 1);
    places[n] = __shfl_sync(kWholeWarp, claimed, sides[n] == 1) + __popc(earlier);
  }
  __syncthreads();
  if (threadIdx.x < 2) {
    before_tile[threadIdx.x] =
        atomicAdd(&wave.moved[2 * index + threadIdx.x], in_tile[threadIdx.x]);
  }
  __syncthreads();
#pragma unroll
  for (int n = 0; n < kRowsPerThread; ++n) {
    if (sides[n] == 0) to[before_tile[0] + places[n]] = rows[n];
    if (sides[n] == 1) to[job.rows.count - 1 - before_tile[1] - places[n]] = rows[n];
  }
}

}  // namespace lightgbm_spark
