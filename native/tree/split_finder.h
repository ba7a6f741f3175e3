// Finds the best split of each node of a wave, from their histograms on the device.
#pragma once

#include <vector>

#include "collective/context.h"
#include "tree/feature_sampler.h"
#include "tree/node.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

class SplitFinder {
 public:
  // A node to search. The other fields are explained in SearchNode.
  struct Request {
    int node;
    int sibling_slot;
    int job, parent_rows;
    bool is_left;
  };

  SplitFinder(const ContextPtr& context, const Layout& layout, const TreeSettings& settings,
              const FeatureSampler& sampler, int max_requests);

  // `placed` is the layout of the tree's histograms. `features` are those that this worker tries.
  void StartTree(const Layout& placed, const std::vector<uint8_t>& features);

  // Prepares a search. The caller must upload the result and pass it to Find.
  std::vector<SearchNode> Describe(const std::vector<Request>& requests,
                                   const std::vector<Node>& nodes);

  // Sets `all_rows`, `best` and `categories` of the requested nodes, the same on every worker.
  void Find(const std::vector<Request>& requests, const SearchNode* described, const int* moved,
            Sums* histograms, GrownTree* tree);

 private:
  void PickAmongWorkers(std::vector<Candidate>* bests, std::vector<int>* categories) const;
  double MonotoneFactor(int depth) const;

  ContextPtr context_;
  const Layout& layout_;
  const TreeSettings& settings_;
  SplitSettings split_;
  const FeatureSampler& sampler_;
  const Layout* placed_ = nullptr;

  Buffer<FeatureSettings> feature_settings_;
  Buffer<Batch> batches_;
  Buffer<Feature> numeric_features_, categorical_features_;
  Buffer<uint8_t> allowed_, splittable_;
  Buffer<uint64_t> category_keys_;
  Buffer<int> shortlists_;
  Buffer<RankedCategory> category_ends_;
  Buffer<Candidate> block_bests_;
  std::vector<uint8_t> tree_features_;
};

}  // namespace lightgbm_spark
