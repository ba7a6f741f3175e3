#include "tree/split_finder.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the search for splits";

std::vector<FeatureSettings> SettingsByFeature(const Layout& layout, const TreeSettings& settings) {
  std::vector<FeatureSettings> result;
  for (const Feature& feature : layout.features) {
    const double factor =
        settings.feature_contri.empty() ? 1 : settings.feature_contri[feature.index];
    result.push_back({factor, settings.Direction(feature.index)});
  }
  return result;
}

// No split takes more than half of a feature's categories, so no list needs room for more.
SplitSettings WithUsefulCategoryLimit(SplitSettings split, const Layout& layout) {
  int max_bins = 0;
  for (const Feature& feature : layout.features) {
    if (feature.categorical) max_bins = std::max(max_bins, feature.bins);
  }
  split.max_categories = std::min(split.max_categories, (max_bins + 1) / 2);
  return split;
}

}  // namespace

SplitFinder::SplitFinder(const ContextPtr& context, const Layout& layout,
                         const TreeSettings& settings, const FeatureSampler& sampler,
                         int max_requests)
    : context_(context),
      layout_(layout),
      settings_(settings),
      split_(WithUsefulCategoryLimit(settings.split, layout)),
      sampler_(sampler),
      feature_settings_(context, kPurpose, SettingsByFeature(layout, settings)),
      batches_(context, kPurpose),
      numeric_features_(context, kPurpose),
      categorical_features_(context, kPurpose),
      allowed_(context, kPurpose),
      splittable_(context, kPurpose),
      category_keys_(context, kPurpose, static_cast<size_t>(max_requests) * layout.categories),
      shortlists_(context, kPurpose, category_keys_.capacity()),
      category_ends_(
          context, kPurpose,
          size_t{2} * max_requests * layout.categorical_features.size() * split_.max_categories),
      block_bests_(context, kPurpose) {}

// Row 0 of `splittable_` stands for the root's parent, and row n + 1 for node n.
void SplitFinder::StartTree(const Layout& placed, const std::vector<uint8_t>& features) {
  is_shared_ = context_->communicator.SplitsColumns();
  first_batch_ = 0;
  end_batch_ = static_cast<int>(placed.batches.size());
  if (features != tree_features_) splittable_.Assign(tree_features_ = features);
  if (std::exchange(placed_, &placed) == &layout_) return;
  batches_.Assign(placed.batches);
  numeric_features_.Assign(placed.numeric_features);
  categorical_features_.Assign(placed.categorical_features);
}

void SplitFinder::KeepShare(int first, int end, size_t nodes) {
  context_->kernels->ForEach((nodes + 1) * layout_.held,
                             KeepFeatures{splittable_.data(), layout_.held, first, end});
  const auto is_foreign = [&](const Batch& batch) {
    const auto features = placed_->numeric_features.begin() + batch.first;
    return std::none_of(features, features + batch.features, [&](const Feature& feature) {
      return feature.position >= first && feature.position < end;
    });
  };
  while (first_batch_ < end_batch_ && is_foreign(placed_->batches[first_batch_])) ++first_batch_;
  while (first_batch_ < end_batch_ && is_foreign(placed_->batches[end_batch_ - 1])) --end_batch_;
  tree_features_.clear();
  is_shared_ = true;
}

void SplitFinder::Find(const std::vector<Request>& requests, const SearchNode* described,
                       MovedRows moved, Sums* histograms, GrownTree* tree) {
  const int count = static_cast<int>(requests.size());
  const Found found = Outbox(count);
  Start(count, described, moved, histograms, tree->scale, found, {});
  context_->kernels->Wait();
  if (is_shared_) PickAmongWorkers(found, count);
  for (int n = 0; n < count; ++n) Store(found.From(n), &tree->nodes[requests[n].node]);
}

SplitFinder::Found SplitFinder::Outbox(int count) const {
  const size_t bytes = count * (sizeof(NodeBest) + split_.max_categories * sizeof(int));
  auto* bests = static_cast<NodeBest*>(context_->kernels->Outbox(bytes));
  return {bests, reinterpret_cast<int*>(bests + count), split_.max_categories};
}

SplitFinder::Found SplitFinder::Prepare(int count) {
  splittable_.Grow((count + size_t{1}) * layout_.held);
  block_bests_.Grow((count / 2 + 1) *
                    (placed_->batches.size() + placed_->categorical_features.size()));
  return Outbox(count);
}

void SplitFinder::Start(int count, const SearchNode* described, MovedRows moved, Sums* histograms,
                        Scale scale, Found found, const NextLevel& next) {
  const int batches = end_batch_ - first_batch_;
  const int categorical = static_cast<int>(placed_->categorical_features.size());
  const int64_t blocks = int64_t{count} * (batches + categorical);
  block_bests_.Grow(blocks);
  const Search search{split_,
                      scale,
                      SideMath(split_, scale),
                      KeyFor(Stream::kThresholds, settings_.threshold_seed),
                      feature_settings_.data(),
                      batches_.data() + first_batch_,
                      numeric_features_.data(),
                      categorical_features_.data(),
                      layout_.held,
                      batches,
                      placed_->categories,
                      categorical,
                      placed_->cells,
                      described,
                      moved,
                      allowed_.data(),
                      histograms,
                      splittable_.data() + layout_.held,
                      category_keys_.data(),
                      shortlists_.data(),
                      category_ends_.data(),
                      block_bests_.data()};

  Kernels& kernels = *context_->kernels;
  kernels.ForEachBlock(blocks, split_.IsPlain() ? BlockMap(SearchFeatures<true>{search})
                                                : SearchFeatures<false>{search});
  kernels.ForEachBlock(count, PickSplits{search, found.bests, found.categories, next});
}

void SplitFinder::Store(Found found, Node* node) const {
  node->all_rows = found.bests->rows;
  node->best = found.bests->best;
  if (node->CanSplit() && node->best.category_index >= 0)
    node->categories.assign(found.categories, found.categories + node->best.threshold);
}

// Each worker has searched different features, so this picks the best of their splits. A worker's
// offers for all nodes travel in one message, each followed by its list of categories.
void SplitFinder::PickAmongWorkers(Found found, size_t count) const {
  const size_t list_bytes = found.max_categories * sizeof(int);
  const size_t offer_bytes = sizeof(Candidate) + list_bytes;
  std::vector<uint8_t> own(count * offer_bytes);
  for (size_t n = 0; n < count; ++n) {
    // Layouts may differ between workers, so a feature is sent as its inner index in the Dataset.
    Candidate offer = std::exchange(found.bests[n].best, {});
    offer.feature = layout_.features[offer.feature].inner;
    std::memcpy(&own[n * offer_bytes], &offer, sizeof offer);
    std::memcpy(own.data() + n * offer_bytes + sizeof offer, found.From(n).categories, list_bytes);
  }
  const std::vector<uint8_t> offers = context_->communicator.Allgather(own);
  for (size_t at = 0; at < offers.size(); at += offer_bytes) {
    const Found node = found.From(at / offer_bytes % count);
    Candidate offer;
    std::memcpy(&offer, &offers[at], sizeof offer);
    if (!IsBetterFeature{}(offer, node.bests->best)) continue;
    offer.feature = layout_.feature_of_inner[offer.feature];
    node.bests->best = offer;
    std::memcpy(node.categories, offers.data() + at + sizeof offer, list_bytes);
  }
}

std::vector<SearchNode> SplitFinder::Describe(const std::vector<Request>& requests,
                                              const std::vector<Node>& nodes) {
  std::vector<SearchNode> described;
  described.reserve(requests.size());
  std::vector<uint8_t> masks;
  for (const Request& request : requests) {
    const Node& node = nodes[request.node];
    const int parent_begin = node.parent < 0 ? 0 : nodes[node.parent].rows.begin;
    described.push_back({node, settings_.MonotoneFactor(node.depth), request.node, node.parent,
                         node.slot, request.sibling_slot, request.job, parent_begin,
                         request.parent_rows, request.is_left});
    if (sampler_.VariesByNode()) sampler_.AppendNodeMask(nodes, request.node, &masks);
  }
  allowed_.Assign(masks);
  splittable_.Grow((nodes.size() + 1) * layout_.held);
  return described;
}

}  // namespace lightgbm_spark
