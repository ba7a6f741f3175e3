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
    int job;
    int64_t parent_rows;
    bool is_left;
  };

  // Where a search writes its results, which is on the host.
  struct Found {
    NodeBest* bests;
    int* categories;  // Each node has room for `max_categories`.
    int max_categories;

    Found From(int64_t node) const {
      return {bests + node, categories + node * max_categories, max_categories};
    }
  };

  SplitFinder(const ContextPtr& context, const Layout& layout, const TreeSettings& settings,
              const FeatureSampler& sampler, int max_requests);

  // `placed` is the layout of the tree's histograms. `features` is the mask of its features.
  void StartTree(const Layout& placed, const std::vector<uint8_t>& features);
  // Leaves the features before `first`, and from `end` on, to other workers, for the rest of a tree
  // that has `nodes` so far.
  void KeepShare(int first, int end, size_t nodes);

  // Prepares a search. The caller must upload the result and pass it to Find.
  std::vector<SearchNode> Describe(const std::vector<Request>& requests,
                                   const std::vector<Node>& nodes);

  // Sets `all_rows`, `best` and `categories` of the requested nodes, the same on every worker.
  void Find(const std::vector<Request>& requests, const SearchNode* described, MovedRows moved,
            Sums* histograms, GrownTree* tree);

  // The steps of Find for a worker that trains alone and starts several searches before it waits.
  // Prepare makes room for the nodes with the ids below `count`.
  Found Prepare(int count);
  void Start(int count, const SearchNode* described, MovedRows moved, Sums* histograms, Scale scale,
             Found found, const NextLevel& next);
  void Store(Found found, Node* node) const;

 private:
  Found Outbox(int count) const;
  void PickAmongWorkers(Found found, size_t count) const;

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
  int first_batch_ = 0, end_batch_ = 0;  // The batches that have any of this worker's features.
  bool is_shared_ = false;               // Whether other workers search other features.
};

}  // namespace lightgbm_spark
