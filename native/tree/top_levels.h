// Opens the top levels of a tree without waiting for the device in between.
//
// Near the root a wave opens every node anyway, and so does each wave of a tree that only its depth
// limits. The host then has nothing to decide. So it queues the kernels of all those levels at
// once, each search writes the jobs of the next wave, and the host reads all results at the end.
#pragma once

#include <functional>

#include "tree/wave_jobs.h"
#include "tree/wave_plan.h"

namespace lightgbm_spark {

class TopLevels {
 public:
  // Partitions the rows of a wave and builds its histograms.
  using Build = std::function<void(const DeviceWave&)>;

  // `slots` is the size of the pool. With 0, no level is opened.
  TopLevels(const ContextPtr& context, const Layout& layout, const TreeSettings& settings,
            const WaveLimits& limits, int slots);

  bool OpensAny() const { return levels_ > 0; }

  // Searches the root, whose histogram is being built in slot 0, and opens the levels below it.
  // `shape` is that of the wave which opens the root. The tree's new nodes are numbered as in
  // NextLevel, with an unused pair below each node that cannot split.
  void Open(DeviceWave root, WaveShape shape, const Build& build, SplitFinder* finder,
            Sums* histograms, GrownTree* tree);

 private:
  // The number of a level's first node, which is also how many nodes lie above that level.
  static int First(int level) { return (1 << level) - 1; }
  NextLevel Below(int level) const;
  void Adopt(const SplitFinder& finder, SplitFinder::Found found, GrownTree* tree) const;

  ContextPtr context_;
  const Layout& layout_;
  const TreeSettings& settings_;
  int levels_ = 0, words_ = 0;
  Buffer<Feature> features_;
  // These are indexed by the number of a node, and the bitsets by its place in its level.
  Buffer<PartitionWave::Job> partitions_;
  Buffer<HistogramWave::Job> histograms_;
  Buffer<int> moved_;
  Buffer<SearchNode> nodes_;
  Buffer<uint32_t> bitsets_;
};

}  // namespace lightgbm_spark
