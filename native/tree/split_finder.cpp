#include "tree/split_finder.h"

#include <algorithm>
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
  if (features != tree_features_) splittable_.Assign(tree_features_ = features);
  if (std::exchange(placed_, &placed) == &layout_) return;
  batches_.Assign(placed.batches);
  numeric_features_.Assign(placed.numeric_features);
  categorical_features_.Assign(placed.categorical_features);
}

void SplitFinder::Find(const std::vector<Request>& requests, const SearchNode* described,
                       const int* moved, Sums* histograms, GrownTree* tree) {
  const int64_t count = static_cast<int64_t>(requests.size());
  const int batches = static_cast<int>(placed_->batches.size());
  const int categorical = static_cast<int>(placed_->categorical_features.size());
  const int64_t blocks = count * (batches + categorical);
  block_bests_.Grow(blocks);
  const Search search{split_,
                      tree->scale,
                      SideMath(split_, tree->scale),
                      feature_settings_.data(),
                      batches_.data(),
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
                      splittable_.data(),
                      category_keys_.data(),
                      shortlists_.data(),
                      category_ends_.data(),
                      block_bests_.data()};

  Kernels& kernels = *context_->kernels;
  const int64_t listed = count * split_.max_categories;
  auto* found =
      static_cast<NodeBest*>(kernels.Outbox(count * sizeof(NodeBest) + listed * sizeof(int)));
  int* categories = reinterpret_cast<int*>(found + count);
  kernels.ForEachBlock(blocks, split_.IsPlain() ? BlockMap(SearchFeatures<true>{search})
                                                : SearchFeatures<false>{search});
  kernels.ForEachBlock(count, PickSplits{search, found, categories});
  kernels.Wait();

  std::vector<Candidate> bests(count);
  for (int64_t n = 0; n < count; ++n) {
    tree->nodes[requests[n].node].all_rows = found[n].rows;
    bests[n] = found[n].best;
  }
  std::vector<int> bins(categories, categories + listed);
  if (context_->communicator.size > 1) PickAmongWorkers(&bests, &bins);
  for (int64_t n = 0; n < count; ++n) {
    Node& node = tree->nodes[requests[n].node];
    node.best = bests[n];
    if (!node.CanSplit() || !layout_.features[node.best.feature].categorical) continue;
    const auto first = bins.begin() + n * split_.max_categories;
    node.categories.assign(first, first + node.best.threshold);
  }
}

// Each worker has searched different features, so this picks the best of their splits. Ties go to
// the lower feature index, as they do within a worker.
void SplitFinder::PickAmongWorkers(std::vector<Candidate>* bests,
                                   std::vector<int>* categories) const {
  const size_t count = bests->size(), most = split_.max_categories;
  // Layouts may differ between workers, so a feature is sent as its inner index in the Dataset.
  for (Candidate& best : *bests) {
    if (best.gain != kNoGain) best.feature = layout_.features[best.feature].inner;
  }
  const std::vector<Candidate> offers = context_->communicator.Allgather(*bests);
  bests->assign(count, Candidate{});
  std::vector<size_t> winners(count);
  for (size_t at = 0; at < offers.size(); ++at) {
    Candidate offer = offers[at], &best = (*bests)[at % count];
    if (offer.gain == kNoGain) continue;
    offer.feature = layout_.feature_of_inner[offer.feature];
    if (IsBetterFeature{}(offer, best)) {
      best = offer;
      winners[at % count] = at;
    }
  }
  const auto has_categories = [&](const Candidate& best) {
    return best.gain > 0 && layout_.features[best.feature].categorical;
  };
  if (std::none_of(bests->begin(), bests->end(), has_categories)) return;
  const std::vector<int> lists = context_->communicator.Allgather(*categories);
  for (size_t n = 0; n < count; ++n) {
    std::copy_n(lists.begin() + winners[n] * most, most, categories->begin() + n * most);
  }
}

std::vector<SearchNode> SplitFinder::Describe(const std::vector<Request>& requests,
                                              const std::vector<Node>& nodes) {
  const Key thresholds = KeyFor(Stream::kThresholds, settings_.threshold_seed);
  std::vector<SearchNode> described;
  described.reserve(requests.size());
  std::vector<uint8_t> masks;
  for (const Request& request : requests) {
    const Node& node = nodes[request.node];
    described.push_back({node.sums, node.output, node.bounds, MonotoneFactor(node.depth),
                         thresholds.With(node.path.bits), request.node + 1, node.parent + 1,
                         node.slot, request.sibling_slot, request.job, request.parent_rows,
                         request.is_left});
    if (sampler_.VariesByNode()) sampler_.AppendNodeMask(nodes, request.node, &masks);
  }
  allowed_.Assign(masks);
  splittable_.Grow((nodes.size() + 1) * layout_.held);
  return described;
}

double SplitFinder::MonotoneFactor(int depth) const {
  const double penalty = settings_.monotone_penalty;
  if (penalty >= depth + 1) return kEpsilon;
  const double lost = penalty <= 1 ? std::ldexp(penalty, -depth) : std::exp2(penalty - 1 - depth);
  return 1 - lost + kEpsilon;
}

}  // namespace lightgbm_spark
