// The two block operations that find each node's best split.
#pragma once

#include "kernels/category_search.h"
#include "kernels/next_level.h"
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
    if (search.nodes[node].slot < 0) return;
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
  NextLevel next;  // It is all zeros unless the device opens the nodes by itself.

  PORTABLE void operator()(int64_t block, Scratch& scratch) const {
    const int node = static_cast<int>(block);
    const int count = search.nodes[node].slot < 0 ? 0 : search.BlocksOfNode();
    const int threads = Min(PowerOfTwoFrom(count), kBlockThreads);
    const Candidate* offered = search.block_bests + block * search.BlocksOfNode();
    PerThread<Part> all;
    InStep(threads, [&](int thread) {
      all[thread] = search.All(node);
      Candidate best{};
      for (int n = thread; n < count; n += threads) {
        if (IsBetterFeature{}(offered[n], best)) best = offered[n];
      }
      scratch.bests[thread] = best;
    });
    KeepBest(scratch.bests, threads, 1, IsBetterFeature{});

    const Candidate& best = scratch.bests[0];
    InStep(1, [&](int thread) {
      node_bests[node] = {best, all[thread].rows};
      if (next.children) next.Open(search, node, all[thread], best);
    });
    if (best.category_index < 0) return;
    uint32_t* bitset = next.bitsets + node * next.words;
    ForEachInStep(next.words, [&](int word) { bitset[word] = 0; });
    ForEachInStep(best.threshold, [&](int n) {
      const int bin = search.End(node, best.category_index, best.reversed)[n].bin;
      categories[block * search.settings.max_categories + n] = bin;
      if (next.children) AtomicOr(bitset + bin / 32, 1u << bin % 32);
    });
  }
};

}  // namespace lightgbm_spark
