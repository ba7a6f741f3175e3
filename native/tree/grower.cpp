#include "tree/grower.h"

#include <algorithm>
#include <utility>

#include "tree/fixed_point.h"
#include "tree/wave_plan.h"

namespace lightgbm_spark {

Grower::Grower(DevicePtr device, const Layout& layout, BinView bins, TreeSettings settings)
    : device_(std::move(device)),
      layout_(layout),
      bins_(bins),
      settings_(std::move(settings)),
      groups_(device_, "the layout", layout.groups),
      orders_(device_, "the order of the rows", 2 * bins.rows),
      moved_(device_, "the order of the rows", 2 * kMostWaveWidth),
      bitsets_(device_, "categorical splits"),
      pool_(device_, layout.cells, settings_),
      width_(std::min(settings_.wave_width, pool_.slots() / 2)),
      finder_(device_, layout, settings_, 2 * width_) {}

GrownTree Grower::Grow(const Gradient* gradients, Bag bag, Key key) {
  const FixedPoint fixed =
      ChooseFixedPoint(*device_->kernels, gradients, bag, static_cast<int>(bins_.rows));
  gradients_ = gradients;
  tree_ = {{}, {}, fixed.scale};
  pool_.Reset();
  SearchRoot(bag, fixed.bag, key);
  for (;;) {
    WavePlan plan = PlanWave(tree_.nodes, layout_, settings_.most_leaves, width_);
    if (plan.to_open.empty()) {
      tree_.splits = std::move(plan.splits);
      return std::move(tree_);
    }
    Open(plan.to_open);
  }
}

Grower::Wave Grower::NewWave() {
  device_->kernels->Zero(moved_.data(), moved_.capacity() * sizeof(int));
  int *first = orders_.data(), *second = first + bins_.rows;
  return {{bins_, nullptr, {first, second}, moved_.data(), 0, {}},
          {bins_,
           groups_.data(),
           gradients_,
           tree_.scale,
           {first, second},
           moved_.data(),
           pool_.data(),
           layout_.cells,
           0,
           {}},
          {},
          {}};
}

// The root is the left child of all rows, split by whether they are in the bag.
void Grower::SearchRoot(Bag bag, Part in_bag, Key key) {
  const int rows = static_cast<int>(bins_.rows);
  Wave wave = NewWave();
  device_->kernels->ForEach(rows, NumberRows{wave.partition.orders[bag.left_out ? 0 : 1]});
  if (bag.left_out) {
    wave.partition.bins = {bag.left_out, rows};
    wave.partition.jobs[wave.partition.count++] = {{0, 0, rows},
                                                   {{0, 1, 0, false}, 0, 0, -1, false}};
    device_->kernels->Partition(wave.partition);
  } else {
    moved_.Write(0, &rows, 1);
  }

  Node& root = tree_.nodes.emplace_back();
  root.sums = in_bag.sums;
  root.rows = {1, 0, in_bag.rows};
  root.output = NodeMath(settings_.split, tree_.scale, in_bag, 0, {}).RootOutput();
  root.path = key;
  root.slot = pool_.Acquire(&tree_.nodes, {}, 0);
  wave.histograms.jobs[wave.histograms.count++] = {{1, 0, rows}, 0, true, root.slot, in_bag.rows};
  wave.requests.push_back({0, -1, 0, rows, true});
  finder_.StartTree(key);
  BuildAndSearch(wave);
}

void Grower::Open(const std::vector<int>& parents) {
  std::vector<Node>& nodes = tree_.nodes;
  const int count = static_cast<int>(parents.size()),
            first_new_node = static_cast<int>(nodes.size());
  Wave wave = NewWave();
  for (int job = 0; job < count; ++job) {
    const Node& parent = nodes[parents[job]];
    wave.partition.jobs[wave.partition.count++] = {parent.rows, RuleOf(parent, &wave.bitsets)};
    AddChildren(parents[job]);
    AssignHistograms(job, parents, first_new_node, &wave);
  }
  bitsets_.Assign(wave.bitsets);
  wave.partition.bitsets = bitsets_.data();
  device_->kernels->Partition(wave.partition);
  BuildAndSearch(wave);

  const std::vector<int> moved = moved_.Read(2 * count);
  for (int job = 0; job < count; ++job) {
    const Node& parent = nodes[parents[job]];
    const auto [order, begin, all] = parent.rows;
    const int left = moved[2 * job];
    nodes[parent.left].rows = {order ^ 1, begin, left};
    nodes[parent.left + 1].rows = {order ^ 1, begin + left, all - left};
  }
}

void Grower::AddChildren(int id) {
  const Node& parent = tree_.nodes[id];
  const Feature& feature = layout_.features[parent.best.feature];
  const SplitSettings& split = settings_.split;
  const NodeMath math(split, tree_.scale, {parent.sums, parent.rows.count}, parent.output,
                      parent.bounds);
  const bool is_set = feature.categorical && feature.bins > split.most_onehot_bins;

  Node children[2];
  const Part parts[2] = {parent.best.left, math.Rest(parent.best.left)};
  for (int side = 0; side < 2; ++side) {
    Node& child = children[side];
    child.sums = parts[side].sums;
    child.rows.count = parts[side].rows;  // An estimate until the partition has run.
    child.output = math.Output(parts[side], is_set ? split.l2 + split.cat_l2 : split.l2);
    child.bounds = parent.bounds;
    child.depth = parent.depth + 1;
    child.path = parent.path.With(side);
    child.parent = id;
  }
  if (const int direction = settings_.Direction(feature.index); direction && !feature.categorical) {
    const double middle = (children[0].output + children[1].output) / 2;
    Bounds &lower = children[direction < 0].bounds, &upper = children[direction > 0].bounds;
    lower.most = std::min(lower.most, middle);
    upper.least = std::max(upper.least, middle);
  }
  tree_.nodes[id].left = static_cast<int>(tree_.nodes.size());
  tree_.nodes.insert(tree_.nodes.end(), children, children + 2);
}

Rule Grower::RuleOf(const Node& node, std::vector<uint32_t>* bitsets) const {
  const Feature& feature = layout_.features[node.best.feature];
  if (!feature.categorical) {
    return {feature.column, node.best.threshold, 0, feature.MissingBin(),
            MissingGoesLeft(feature, node.best)};
  }
  const int first_word = static_cast<int>(bitsets->size());
  return {feature.column, first_word, AppendBitset(node.categories, bitsets), -1, false};
}

// The lighter child is built from its rows, and the other is what that leaves of the parent.
void Grower::AssignHistograms(int job, const std::vector<int>& parents, int first_new_node,
                              Wave* wave) {
  std::vector<Node>& nodes = tree_.nodes;
  Node& parent = nodes[parents[job]];
  if (parent.depth + 1 == settings_.most_depth) return pool_.Release(&parent);

  const RowRange rows{parent.rows.order ^ 1, parent.rows.begin, parent.rows.count};
  const int lighter = parent.left + (nodes[parent.left + 1].sums.h < nodes[parent.left].sums.h);
  for (const int id : {lighter, 2 * parent.left + 1 - lighter}) {
    Node& child = nodes[id];
    const bool is_left = id == parent.left, subtracts = id != lighter && parent.slot >= 0;
    if (subtracts) {
      child.slot = std::exchange(parent.slot, -1);
    } else {
      child.slot = pool_.Acquire(&nodes, parents, first_new_node);
      wave->histograms.jobs[wave->histograms.count++] = {rows, job, is_left, child.slot,
                                                         child.rows.count};
    }
    wave->requests.push_back({id, subtracts ? nodes[lighter].slot : -1, job, rows.count, is_left});
  }
}

void Grower::BuildAndSearch(const Wave& wave) {
  const HistogramWave& histograms = wave.histograms;
  if (histograms.count == 0) return;
  ClearHistograms clear{pool_.data(), layout_.cells, {}};
  for (int job = 0; job < histograms.count; ++job) clear.slots[job] = histograms.jobs[job].slot;
  device_->kernels->ForEach(int64_t{histograms.count} * layout_.cells, clear);
  device_->kernels->BuildHistograms(histograms, layout_);
  finder_.Find(wave.requests, moved_.data(), pool_.data(), &tree_);
  for (const SplitFinder::Request& request : wave.requests) {
    if (!tree_.nodes[request.node].CanSplit()) pool_.Release(&tree_.nodes[request.node]);
  }
}

}  // namespace lightgbm_spark
