// The two block operations that find each node's best split.
#pragma once

#include "kernels/category_search.h"
#include "kernels/numeric_search.h"

namespace lightgbm_spark {

// Finds the best split of each categorical feature, and each batch of numeric ones, of each node.
// On the way it subtracts the sibling's histogram wherever a node's slot holds the parent's.
template <bool kIsPlain>
struct SearchFeatures {
  union Scratch {
    NumericScratch numeric;
    CategoryScratch categorical;
  };

  Search search;

  PORTABLE void operator()(int64_t block, Scratch& scratch) const {
    const Division place = Divide(block, search.BlocksOfNode());
    const int node = place.quotient, batch = place.rest - search.categorical_count;
    if (batch < 0) {
      CategorySearch(search, node, search.categorical_features[place.rest], scratch.categorical)
          .Run();
    } else {
      NumericSearch<kIsPlain>(search, node, search.batches[batch], scratch.numeric).Run();
    }
    InStep(1, [&](int) {
      search.block_bests[block] =
          batch < 0 ? scratch.categorical.candidates[0] : scratch.numeric.candidates[0];
    });
  }
};

// Picks each node's best split among those of its blocks, and copies out that split's categories.
struct PickSplits {
  struct Scratch {
    Candidate bests[kBlockThreads];
  };

  Search search;
  NodeBest* node_bests;
  int* categories;

  PORTABLE void operator()(int64_t block, Scratch& scratch) const {
    const int node = static_cast<int>(block), count = search.BlocksOfNode();
    const int threads = Min(PowerOfTwoFrom(count), kBlockThreads);
    const Candidate* offered = search.block_bests + block * count;
    PerThread<int> rows;
    InStep(threads, [&](int thread) {
      rows[thread] = search.All(node).rows;
      Candidate best{};
      for (int n = thread; n < count; n += threads) {
        if (IsBetterFeature{}(offered[n], best)) best = offered[n];
      }
      scratch.bests[thread] = best;
    });
    KeepBest(scratch.bests, threads, 1, IsBetterFeature{});

    const Candidate& best = scratch.bests[0];
    InStep(1, [&](int thread) { node_bests[node] = {best, rows[thread]}; });
    ForEachInStep(best.category_index < 0 ? 0 : best.threshold, [&](int n) {
      categories[block * search.settings.max_categories + n] =
          search.End(node, best.category_index, best.reversed)[n].bin;
    });
  }
};

}  // namespace lightgbm_spark
