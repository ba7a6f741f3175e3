// The interface between the learner and a device. cuda/ implements it for NVIDIA GPUs, and the
// tests implement it with loops on the host.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <variant>

#include "kernels/bin_ops.h"
#include "kernels/curve_ops.h"
#include "kernels/gradient_ops.h"
#include "kernels/metric_ops.h"
#include "kernels/packing_ops.h"
#include "kernels/position_ops.h"
#include "kernels/quantile_ops.h"
#include "kernels/quantize_ops.h"
#include "kernels/ranking_ops.h"
#include "kernels/routing_ops.h"
#include "kernels/row_ops.h"
#include "kernels/search_ops.h"
#include "kernels/shap_ops.h"
#include "kernels/share_ops.h"
#include "kernels/sparse_ops.h"
#include "kernels/wave.h"

namespace lightgbm_spark {

// A Map or a Reduction is a functor that the device calls once for each index below a count, in any
// order or in parallel. The results of a Reduction are combined into one Totals. A BlockMap gets a
// block of threads for each index, and a Scratch that they share (see core/block.h).
using Map =
    std::variant<RescaleScores, GatherScores, AddTreeToScores, FindLeaves, DrawBag, DrawGossBag,
                 RegressionGradients, LogisticGradients, SoftmaxGradients, RankRows, StartMessages,
                 CopyHeads, AddPackedCells, FillUnsentBins, KeepFeatures, MarkSides, FollowSides,
                 TransposeGroup, GatherColumns, PlaceColumns, PlaceZeros, PlaceSparseRows,
                 ListCells<DenseBlock>, ListCells<SparseBlock>, AddSparseRows, FillZeroBins,
                 ListBinaryRows, ListClassPair, WeighClass, CountDigits, AddUpCopies,
                 WeighFirstRows, SumTerms<RowLoss>, SumTerms<QueryScore>, SumTerms<StoredSums>,
                 AddPositionBiases, SumByPosition, RankValues, AddLeaves, NumberLeaves, TourTrees,
                 AddShares>;
using BlockMap =
    std::variant<SearchFeatures<false>, SearchFeatures<true>, PickSplits, SettleDigit,
                 CountImportance, SumLeafGradients, SumPairs, XendcgGradients, PackRuns, WalkTrees>;
using Reduction =
    std::variant<SumGradients, FindLargestGradients, QuantizeGradients, SumWins, SumPrecisions>;

// Work runs in the order of the calls; only Download and Wait wait for it. A failure throws.
class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual std::string DeviceName() = 0;
  virtual std::string DeviceUuid() = 0;
  virtual size_t TotalBytes() = 0;
  virtual size_t FreeBytes() = 0;

  // Returns null if the device has no room.
  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* memory) noexcept = 0;
  // The source may be changed as soon as this returns, or if it is pinned, after Wait.
  virtual void Upload(void* to, const void* from, size_t bytes) = 0;
  virtual void Download(void* to, const void* from, size_t bytes) = 0;
  virtual void Copy(void* to, const void* from, size_t bytes) = 0;
  virtual void Zero(void* memory, size_t bytes) = 0;

  // Returns memory on the host that kernels can read and write. The host may read it after Wait. It
  // is valid until the next call.
  virtual void* Outbox(size_t bytes) = 0;
  virtual void Wait() = 0;
  // Returns whether all work has finished, so that Wait would return at once.
  virtual bool IsIdle() = 0;
  // Makes later work wait for all work that `other`, on the same device, has been given so far.
  virtual void Follow(Kernels* other) = 0;
  // Returns the cudaStream_t of the work, to which another library may add its own.
  virtual void* StreamHandle() = 0;

  virtual void ForEach(int64_t count, const Map& map) = 0;
  virtual void ForEachBlock(int64_t count, const BlockMap& map) = 0;
  // Adds the results to `totals`, which is on the device.
  virtual void Reduce(int64_t count, const Reduction& reduction, Totals* totals) = 0;
  // Partitions the rows of a wave, and then builds the histograms of its children. In a sparse
  // layout it only clears them.
  virtual void RunWave(const PartitionWave& partition, const HistogramWave& histograms,
                       const Layout& layout) = 0;
  // Sorts the pairs by ascending key. Each array must have room for twice the count. Returns the
  // index at which the result starts: 0 or the count.
  virtual int Sort(double* keys, float* values, int count) = 0;
  // Replaces the values with their inclusive prefix sums.
  virtual void PrefixSum(int64_t* values, int count) = 0;
};

// Work of high priority starts as soon as the device has room, even in the midst of other work.
enum class Priority { kNormal, kHigh };

// These are defined by whichever implementation the library links.
std::unique_ptr<Kernels> OpenKernels(int device, Priority priority = Priority::kNormal);
int CountDevices();
// Pinned memory is on the host, but kernels can read and write it, and it is the fastest to upload.
void* AllocatePinned(int device, size_t bytes);
void FreePinned(void* memory) noexcept;

}  // namespace lightgbm_spark
