#include "tree/grower.h"

#include <algorithm>
#include <utility>

#include "tree/wave_plan.h"

namespace lightgbm_spark {

namespace {

// For rows that have one byte each.
constexpr Rule kZeroGoesLeft{{0, 1, 0, false}, 0, 0, -1, false, true};

}  // namespace

Grower::Grower(DevicePtr device, const Layout& layout, BinView bins, RowRouter* router,
               TreeSettings settings)
    : device_(std::move(device)),
      layout_(layout),
      bins_(bins),
      router_(router),
      settings_(std::move(settings)),
      groups_(device_, "the layout", layout.groups),
      orders_(device_, "the order of the rows", 2 * bins.rows),
      moved_(device_, "the order of the rows", 2 * kMostWaveWidth),
      all_moved_(device_, "the order of the rows"),
      bitsets_(device_, "categorical splits"),
      columns_(device_, layout, bins, router ? 0 : settings_.spare_row_bytes),
      pool_(device_, layout.cells, settings_),
      width_(std::min(settings_.wave_width, pool_.slots() / 2)),
      finder_(device_, layout, settings_, 2 * width_) {
  if (device_->team.SplitsRows()) exchange_.emplace(device_, layout);
}

GrownTree Grower::Grow(const Gradient* gradients, Bag bag, Key key) {
  const FixedPoint fixed = ChooseFixedPoint(*device_, gradients, bag, static_cast<int>(bins_.rows));
  gradients_ = gradients;
  tree_ = {{}, {}, fixed.scale};
  pool_.Reset();
  if (router_) router_->StartAtRoot();
  SearchRoot(bag, fixed, key);
  for (;;) {
    WavePlan plan = PlanWave(tree_.nodes, layout_, settings_.most_leaves, width_);
    if (plan.to_open.empty()) {
      tree_.splits = std::move(plan.splits);
      if (router_ && !tree_.splits.empty()) router_->Arrive(tree_.LeafOfNode());
      return std::move(tree_);
    }
    Open(plan.to_open);
  }
}

Grower::Wave Grower::NewWave() {
  device_->kernels->Zero(moved_.data(), moved_.capacity() * sizeof(int));
  int *first = orders_.data(), *second = first + bins_.rows;
  return {{columns_.bins(), nullptr, {first, second}, moved_.data(), 0, {}},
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
void Grower::SearchRoot(Bag bag, const FixedPoint& fixed, Key key) {
  const int rows = static_cast<int>(bins_.rows);
  Wave wave = NewWave();
  device_->kernels->ForEach(rows, NumberRows{wave.partition.orders[bag.left_out ? 0 : 1]});
  if (bag.left_out) {
    wave.partition.bins = {bag.left_out, rows};
    wave.partition.jobs[wave.partition.count++] = {{0, 0, rows}, kZeroGoesLeft};
    device_->kernels->Partition(wave.partition);
  } else {
    moved_.Write(0, &rows, 1);
  }

  Node& root = tree_.nodes.emplace_back();
  root.sums = fixed.bag.sums;
  root.rows = {1, 0, fixed.own_rows};
  root.all_rows = fixed.bag.rows;
  root.output = NodeMath(settings_.split, tree_.scale, fixed.bag, 0, {}).RootOutput();
  root.path = key;
  root.slot = pool_.Acquire(&tree_.nodes, {}, 0);
  wave.histograms.jobs[wave.histograms.count++] = {
      {1, 0, rows}, 0, true, root.slot, fixed.own_rows};
  wave.requests.push_back({0, -1, 0, root.all_rows, true});
  finder_.StartTree(key, exchange_ ? &*exchange_ : nullptr);
  Build(wave.histograms);
  if (exchange_) AddUp(wave, 1);
  Search(wave);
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
  if (router_) Route(parents, &wave.partition);
  device_->kernels->Partition(wave.partition);
  Build(wave.histograms);
  std::vector<int> all_moved = exchange_ ? AddUp(wave, count) : std::vector<int>();
  Search(wave);

  std::vector<int> moved;
  if (exchange_ || wave.requests.size() < 2 * parents.size()) {
    moved = moved_.Read(2 * count);
  } else {
    for (size_t id = first_new_node; id < nodes.size(); ++id) moved.push_back(nodes[id].all_rows);
  }
  if (!exchange_) all_moved = moved;
  for (int job = 0; job < count; ++job) {
    const Node& parent = nodes[parents[job]];
    const auto [order, begin, all] = parent.rows;
    const int left = moved[2 * job];
    nodes[parent.left].rows = {order ^ 1, begin, left};
    nodes[parent.left + 1].rows = {order ^ 1, begin + left, all - left};
    nodes[parent.left].all_rows = all_moved[2 * job];
    nodes[parent.left + 1].all_rows = all_moved[2 * job + 1];
  }
}

// Learns from the other workers which side each row takes, and has the partition go by that.
void Grower::Route(const std::vector<int>& parents, PartitionWave* partition) {
  std::vector<TreeNode> steps;
  for (int id = 0; id < static_cast<int>(tree_.nodes.size()); ++id) steps.push_back({{}, id, id});
  for (int job = 0; job < partition->count; ++job) {
    const Node& parent = tree_.nodes[parents[job]];
    steps[parents[job]] = {std::exchange(partition->jobs[job].rule, kZeroGoesLeft), parent.left,
                           parent.left + 1};
  }
  router_->Step(steps, partition->bitsets);
  partition->bins = router_->sides();
}

void Grower::AddChildren(int id) {
  const Node& parent = tree_.nodes[id];
  const Feature& feature = layout_.features[parent.best.feature];
  const SplitSettings& split = settings_.split;
  const NodeMath math(split, tree_.scale, {parent.sums, parent.all_rows}, parent.output,
                      parent.bounds);
  const bool is_set = feature.categorical && feature.bins > split.most_onehot_bins;

  Node children[2];
  const Part parts[2] = {parent.best.left, math.Rest(parent.best.left)};
  for (int side = 0; side < 2; ++side) {
    Node& child = children[side];
    child.sums = parts[side].sums;
    // An estimate until the partition has run.
    child.rows.count =
        static_cast<int>(int64_t{parts[side].rows} * parent.rows.count / parent.all_rows);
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
  const Column column = columns_.Of(node.best.feature);
  if (!feature.categorical) {
    return {column,
            node.best.threshold,
            0,
            feature.MissingBin(),
            MissingGoesLeft(feature, node.best),
            feature.is_held};
  }
  const int first_word = static_cast<int>(bitsets->size());
  return {column, first_word, AppendBitset(node.categories, bitsets), -1, false, feature.is_held};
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
    wave->requests.push_back(
        {id, subtracts ? nodes[lighter].slot : -1, job, parent.all_rows, is_left});
  }
}

void Grower::Build(const HistogramWave& histograms) {
  if (histograms.count == 0) return;
  ClearHistograms clear{pool_.data(), layout_.cells, {}};
  for (int job = 0; job < histograms.count; ++job) clear.slots[job] = histograms.jobs[job].slot;
  device_->kernels->ForEach(int64_t{histograms.count} * layout_.cells, clear);
  device_->kernels->BuildHistograms(histograms, layout_);
}

// Adds up the workers' histograms, and the rows that the jobs moved, which it returns.
std::vector<int> Grower::AddUp(const Wave& wave, int jobs) {
  if (wave.histograms.count > 0) exchange_->AddUp(wave.histograms);
  const std::vector<int> own = moved_.Read(2 * jobs);
  std::vector<int64_t> counts(own.begin(), own.end());
  device_->team.AddUp(&counts);
  const std::vector<int> all(counts.begin(), counts.end());
  all_moved_.Assign(all);
  return all;
}

void Grower::Search(const Wave& wave) {
  if (wave.requests.empty()) return;
  finder_.Find(wave.requests, (exchange_ ? all_moved_ : moved_).data(), pool_.data(), &tree_);
  for (const SplitFinder::Request& request : wave.requests) {
    if (!tree_.nodes[request.node].CanSplit()) pool_.Release(&tree_.nodes[request.node]);
  }
}

}  // namespace lightgbm_spark
