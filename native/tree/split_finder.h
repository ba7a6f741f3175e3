// Finds the best split of each node of a wave, from their histograms on the device.
#pragma once

#include <vector>

#include "kernels/buffer.h"
#include "team/histogram_exchange.h"
#include "tree/feature_sampler.h"
#include "tree/node.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

class SplitFinder {
 public:
  // A node to search, and how the wave has made it.
  struct Request {
    int node;
    int sibling_slot;  // See SearchNode.
    int job, parent_rows;
    bool is_left;
  };

  SplitFinder(const DevicePtr& device, const Layout& layout, const TreeSettings& settings,
              int most_requests);

  // `exchange` is null unless the rows are split.
  void StartTree(Key root, HistogramExchange* exchange);

  // Sets `all_rows`, `best` and `categories` of the requested nodes, the same on every worker.
  void Find(const std::vector<Request>& requests, const int* moved, Sums* histograms,
            GrownTree* tree);

 private:
  void Describe(const std::vector<Request>& requests, const std::vector<Node>& nodes);
  void PickAmongWorkers(std::vector<Candidate>* bests, std::vector<int>* categories) const;
  double MonotoneFactor(int depth) const;

  DevicePtr device_;
  const Layout& layout_;
  const TreeSettings& settings_;
  SplitSettings split_;
  FeatureSampler sampler_;

  Buffer<Feature> features_;
  Buffer<FeatureSettings> feature_settings_;
  Buffer<int> feature_of_segment_, feature_of_category_;
  Buffer<SearchNode> nodes_;
  Buffer<uint8_t> allowed_, splittable_;
  Buffer<Part> segment_totals_;
  Buffer<double> category_keys_;
  Buffer<int> category_ends_, categories_;
  Buffer<Candidate> segment_bests_, feature_bests_;
  Buffer<Finding> findings_;
};

}  // namespace lightgbm_spark
