#include "tree/grower.h"

#include <algorithm>
#include <utility>

namespace lightgbm_spark {

namespace {

// Splits rows by a column of one-byte flags, such as the bag or the router's sides.
constexpr Rule kZeroGoesLeft{{0, 1, 0, false}, 0, 0, -1, false, true};

}  // namespace

Grower::Grower(ContextPtr context, const Layout& layout, const TreeBins& bins, RowRouter* router,
               TreeSettings settings)
    : context_(std::move(context)),
      layout_(layout),
      bins_(bins),
      rows_(static_cast<int>(bins.stored().rows)),
      router_(router),
      settings_(std::move(settings)),
      sampler_(layout, settings_),
      converter_(context_, rows_),
      renewal_(context_),
      routed_bitsets_(context_, "categorical splits"),
      upload_(context_),
      builder_(context_, layout, bins),
      pool_(context_, layout.cells, settings_),
      limits_(layout, settings_, pool_.slots()),
      finder_(context_, layout, settings_, sampler_, 2 * limits_.width),
      // Other workers, and draws by node, need the host at every level.
      top_levels_(context_, layout, settings_, limits_,
                  context_->communicator.size > 1 || sampler_.VariesByNode() ? 0 : pool_.slots()) {
  if (context_->communicator.SplitsRows()) exchange_.emplace(context_, settings_.max_leaves);
}

const GrownTree& Grower::Grow(const Gradient* gradients, Bag bag, Key key) {
  const Quantization& quantization = settings_.quantization;
  fixed_ = quantization.levels > 0 ? converter_.Quantized(gradients, bag, quantization, key)
                                   : converter_.Exact(gradients, bag);
  StartTree(key);
  if (top_levels_.OpensAny()) {
    OpenTopLevels(RootWave(bag, key));
  } else if (exchange_) {
    OpenRootTogether(RootWave(bag, key));
  } else {
    RunAlone(RootWave(bag, key));
  }
  WavePlan plan;
  std::optional<double>& cutoff = cutoffs_[gradients];
  while (!(plan = PlanWave(tree_.nodes, limits_, cutoff)).to_open.empty())
    Open(std::move(plan.to_open));
  cutoff = plan.cutoff;
  tree_.splits = std::move(plan.splits);
  if (tree_.splits.empty()) return tree_;

  if (router_) router_->Arrive(tree_.LeafOfNode());
  if (settings_.RenewsLeaves()) {
    renewal_.Renew(&tree_, converter_.Exact(gradients, bag).gradients,
                   {builder_.order(0), builder_.order(1)}, settings_.split);
  }
  return tree_;
}

void Grower::StartTree(Key key) {
  tree_.nodes.clear();
  tree_.scale = fixed_.gradients.scale;
  pool_.Reset({});
  if (router_) router_->StartAtRoot();
  const std::vector<uint8_t> features = sampler_.StartTree(key);
  builder_.StartTree(features, fixed_.gradients, pool_.data());
  finder_.StartTree(builder_.layout(), features);
  if (exchange_) exchange_->StartTree(builder_.layout(), features);
}

// Treats the root as the left child of a split of all rows by whether they are in the bag.
Wave Grower::RootWave(Bag bag, Key key) {
  Wave wave{};
  has_bag_ = bag.left_out != nullptr;
  wave.unwritten_order = has_bag_ ? 0 : 1;
  if (has_bag_) {
    wave.partition_bins = {bag.left_out, rows_};
    wave.AddPartition({0, 0, rows_}, kZeroGoesLeft);
  } else {
    wave.moved = {rows_, 0};
  }

  Node& root = tree_.nodes.emplace_back();
  SetRootSums();
  root.rows = {1, 0, fixed_.own_rows};
  root.path = key;
  root.slot = pool_.Acquire(&tree_.nodes, {}, 0);
  wave.histograms.push_back({{1, 0, rows_}, 0, true, root.slot});
  wave.histogram_rows.push_back(0);  // A single histogram needs no estimate.
  wave.expected_rows = fixed_.own_rows;
  wave.requests.push_back({0, -1, 0, root.all_rows, true});
  return wave;
}

void Grower::SetRootSums() {
  Node& root = tree_.nodes[0];
  root.sums = fixed_.bag.sums;
  root.all_rows = fixed_.bag.rows;
  root.output = NodeMath(settings_.split, tree_.scale, fixed_.bag, 0, {}).FreeOutput();
}

// The sums of quantized gradients travel behind the root's two counts, each cut into two integers.
void Grower::OpenRootTogether(Wave root) {
  if (!fixed_.gradients.quantized) return void(RunTogether(&root));
  constexpr int64_t kUnit = 1 << 30;
  for (const int64_t sum : {fixed_.bag.sums.g, fixed_.bag.sums.h})
    root.moved.insert(root.moved.end(),
                      {static_cast<int>(sum / kUnit), static_cast<int>(sum % kUnit)});
  const Counts counts = BuildAndSum(root, Send(root));
  const auto sum = [&](int at) { return counts.all[at] * kUnit + counts.all[at + 1]; };
  fixed_.SetBag({{sum(2), sum(4)}, counts.all[0]});
  SetRootSums();
  Search(root, Send(root));
}

void Grower::OpenTopLevels(const Wave& root) {
  const DeviceWave sent = Send(root);
  builder_.Build(sent);
  // The lighter children of a level have somewhat less than half of the rows.
  const WaveShape shape{bins_.for_partition(), has_bag_ ? -1 : 1, fixed_.own_rows / kTileRows,
                        int64_t{fixed_.own_rows} * 2 / 5};
  top_levels_.Open(
      sent, shape, [this](const DeviceWave& wave) { builder_.Build(wave); }, &finder_, pool_.data(),
      &tree_);
  pool_.Reset(tree_.nodes);
  for (Node& node : tree_.nodes) ReleaseIfUnneeded(&node);
}

void Grower::Open(std::vector<int> parents) {
  const auto is_done = [this](int parent) { return OpenByCounting(parent); };
  parents.erase(std::remove_if(parents.begin(), parents.end(), is_done), parents.end());
  if (parents.empty()) return;

  std::vector<Node>& nodes = tree_.nodes;
  const int count = static_cast<int>(parents.size()),
            first_new_node = static_cast<int>(nodes.size());
  Wave wave{};
  wave.partition_bins = bins_.for_partition();
  if (parents[0] == 0 && !has_bag_) wave.unwritten_order = 1;
  for (int job = 0; job < count; ++job) {
    const Node& parent = nodes[parents[job]];
    const int first_word = static_cast<int>(wave.bitsets.size());
    const int words = AppendBitset(parent.categories, &wave.bitsets);
    wave.AddPartition(
        parent.rows, RuleOf(layout_.features[parent.best.feature], parent.best, first_word, words));
    tree_.AddChildren(parents[job], layout_, settings_);
    AssignHistograms(job, parents, first_new_node, &wave);
  }
  if (router_) Route(parents, &wave);
  const Counts moved = exchange_ ? RunTogether(&wave) : RunAlone(wave);

  for (int job = 0; job < count; ++job) {
    const Node& parent = nodes[parents[job]];
    tree_.PlaceChildren(parents[job], moved.own[2 * job]);
    nodes[parent.left].all_rows = moved.all[2 * job];
    nodes[parent.left + 1].all_rows = moved.all[2 * job + 1];
  }
}

// Of children at the greatest depth, the tree needs only the numbers of rows. If all rows have the
// same Hessian, those follow from the split, and the node is opened with no work on the device.
bool Grower::OpenByCounting(int parent) {
  const bool needs_rows = router_ || settings_.RenewsLeaves();
  if (tree_.nodes[parent].depth + 1 != settings_.max_depth || fixed_.row_hessian == 0 || needs_rows)
    return false;
  tree_.AddChildren(parent, layout_, settings_);
  for (Node* child : {&tree_.nodes.end()[-2], &tree_.nodes.back()})
    child->all_rows = child->sums.h / fixed_.row_hessian;
  return true;
}

// In a column split, asks the other workers which side each row takes, and makes the partition read
// those sides instead of the bins.
void Grower::Route(const std::vector<int>& parents, Wave* wave) {
  std::vector<TreeNode> steps;
  for (int id = 0; id < static_cast<int>(tree_.nodes.size()); ++id) steps.push_back({{}, id, id});
  for (size_t job = 0; job < parents.size(); ++job) {
    const Node& parent = tree_.nodes[parents[job]];
    steps[parents[job]] = {std::exchange(wave->partitions[job].rule, kZeroGoesLeft), parent.left,
                           parent.left + 1};
  }
  routed_bitsets_.Assign(std::exchange(wave->bitsets, {}));
  router_->Step(steps, routed_bitsets_.data());
  wave->partition_bins = router_->sides();
}

// Builds the histogram of the child with the smaller Hessian sum from its rows. The other child's
// is the parent's minus that one, unless the parent's was evicted and it must be built too.
void Grower::AssignHistograms(int job, const std::vector<int>& parents, int first_new_node,
                              Wave* wave) {
  std::vector<Node>& nodes = tree_.nodes;
  Node& parent = nodes[parents[job]];
  if (parent.depth + 1 == settings_.max_depth) return pool_.Release(&parent);

  const RowRange rows{parent.rows.order ^ 1, parent.rows.begin, parent.rows.count};
  const int lighter =
      parent.left + LighterSide(nodes[parent.left].sums, nodes[parent.left + 1].sums);
  for (const int id : {lighter, 2 * parent.left + 1 - lighter}) {
    Node& child = nodes[id];
    const bool is_left = id == parent.left, subtracts = id != lighter && parent.slot >= 0;
    if (subtracts) {
      child.slot = std::exchange(parent.slot, -1);
    } else {
      child.slot = pool_.Acquire(&nodes, parents, first_new_node);
      wave->histograms.push_back({rows, job, is_left, child.slot});
      // With uneven Hessians the lighter child can have far more rows than they suggest.
      const double estimate =
          is_left ? parent.best.left.rows : parent.all_rows - parent.best.left.rows;
      wave->histogram_rows.push_back(std::max<int64_t>(estimate, parent.all_rows / 16));
      wave->expected_rows +=
          std::max<int64_t>(estimate * rows.count / parent.all_rows, rows.count / 16);
    }
    wave->requests.push_back(
        {id, subtracts ? nodes[lighter].slot : -1, job, parent.all_rows, is_left});
  }
}

DeviceWave Grower::Send(const Wave& wave) {
  return upload_.Send(wave, finder_.Describe(wave.requests, tree_.nodes));
}

// Children at the greatest depth are never searched, so they do not need their parent's histogram.
void Grower::ReleaseIfUnneeded(Node* node) {
  if (!node->CanSplit() || node->depth + 1 == settings_.max_depth) pool_.Release(node);
}

// Builds a wave and searches its children. It waits for the device only at the end.
Counts Grower::RunAlone(const Wave& wave) {
  const DeviceWave sent = Send(wave);
  builder_.Build(sent);
  Search(wave, sent);

  // The search has already returned the children's row counts, unless it skipped some children.
  std::vector<int> moved(wave.moved.size());
  for (const SplitFinder::Request& request : wave.requests)
    moved[2 * request.job + !request.is_left] =
        static_cast<int>(tree_.nodes[request.node].all_rows);
  if (wave.requests.size() < 2 * wave.partitions.size() && tree_.nodes.size() > 1)
    context_->kernels->Download(moved.data(), sent.moved, moved.size() * sizeof(int));
  return {moved, {moved.begin(), moved.end()}};
}

// Does the same in a row split.
Counts Grower::RunTogether(Wave* wave) {
  wave->SortHistogramsByRows();
  const DeviceWave sent = Send(*wave);
  const Counts moved = BuildAndSum(*wave, sent);
  Search(*wave, sent);
  return moved;
}

Counts Grower::BuildAndSum(const Wave& wave, const DeviceWave& sent) {
  const HistogramWave histograms = builder_.HistogramsOf(sent);
  if (exchange_->StartsDividing(histograms)) {
    const auto [first, end] = exchange_->own_features();
    finder_.KeepShare(first, end, tree_.nodes.size());
  }
  return exchange_->Sum(histograms, wave.histogram_rows, static_cast<int>(wave.moved.size()),
                        [&](int first, int end) {
                          builder_.Build(sent.Batch(first, end, wave.ShareOfRows(first, end)));
                        });
}

void Grower::Search(const Wave& wave, const DeviceWave& sent) {
  if (wave.requests.empty()) return;
  if (exchange_) {
    exchange_->Complete(builder_.HistogramsOf(sent), sent.nodes,
                        static_cast<int>(wave.requests.size()));
  }
  finder_.Find(wave.requests, sent.nodes,
               {sent.moved, exchange_ ? exchange_->all_counts() : nullptr}, pool_.data(), &tree_);
  for (const SplitFinder::Request& request : wave.requests)
    ReleaseIfUnneeded(&tree_.nodes[request.node]);
}

}  // namespace lightgbm_spark
