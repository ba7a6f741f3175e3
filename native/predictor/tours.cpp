#include "predictor/tours.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

// Returns the number of leaves below each place. LightGBM numbers a node after its parent, and
// the places of its children follow from that number.
std::vector<int> CountLeaves(const PackedNode* nodes, int places) {
  std::vector<int> leaves(places, 1), parents(places);
  for (int place = 0; place < places; ++place) {
    if (!nodes[place].IsLeaf()) parents[nodes[place].Left()] = place;
  }
  for (int left = places - 2; left > 0; left -= 2)
    leaves[parents[left]] = leaves[left] + leaves[left + 1];
  return leaves;
}

}  // namespace

Tours::Tours(const ForestView& forest, const ShapArrays& shap) {
  for (int tree = 0; tree < forest.trees; ++tree) {
    const int root = forest.roots[tree], places = forest.roots[tree + 1] - root;
    const PackedNode* nodes = forest.nodes + root;
    const std::vector<int> leaves = CountLeaves(nodes, places);
    std::vector<int> level_of(places);
    std::vector<TourStep> pending;

    const auto open = [&](int place) {
      const PackedNode split = nodes[place];
      if (split.IsLeaf()) return;
      const bool is_right_first = leaves[split.Left() + 1] < leaves[split.Left()];
      const bool needs_saving = !nodes[split.Left() + is_right_first].IsLeaf();
      for (const bool is_first : {false, true}) {
        const bool is_right = is_first == is_right_first;
        const int child = split.Left() + is_right, earlier = shap.earlier[root + child];
        level_of[child] = level_of[place] + 1;
        pending.push_back({split, shap.covers[root + child], shap.covers[root + earlier],
                           forest.values[root + child], forest.columns[split.View()],
                           level_of[child], level_of[earlier],
                           nodes[child].IsLeaf() ? TourStep::kLeaf : TourStep::kEnter, is_right,
                           needs_saving && is_first, needs_saving && !is_first});
      }
    };

    for (open(0); !pending.empty();) {
      TourStep step = steps.emplace_back(pending.back());
      pending.pop_back();
      if (step.kind != TourStep::kEnter) continue;
      levels = std::max(levels, step.level + 1);
      step.kind = TourStep::kLeave;
      step.saves = step.restores = false;
      pending.push_back(step);
      open(step.split.Left() + step.is_right);
    }
    starts.push_back(static_cast<int>(steps.size()));
  }
}

}  // namespace lightgbm_spark
