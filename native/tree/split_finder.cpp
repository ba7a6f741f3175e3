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
      features_(context, kPurpose),
      feature_settings_(context, kPurpose, SettingsByFeature(layout, settings)),
      feature_of_segment_(context, kPurpose),
      feature_of_category_(context, kPurpose),
      categorical_features_(context, kPurpose),
      allowed_(context, kPurpose),
      splittable_(context, kPurpose),
      segment_totals_(context, kPurpose, max_requests * layout.feature_of_segment.size()),
      category_keys_(context, kPurpose, max_requests * layout.feature_of_category.size()),
      stripe_ends_(context, kPurpose),
      shortlist_lengths_(context, kPurpose),
      shortlists_(context, kPurpose, category_keys_.capacity()),
      category_ends_(
          context, kPurpose,
          size_t{2} * max_requests * layout.categorical_features.size() * split_.max_categories),
      categories_(context, kPurpose, static_cast<size_t>(max_requests) * split_.max_categories),
      segment_bests_(context, kPurpose, max_requests * layout.feature_of_segment.size()),
      feature_bests_(context, kPurpose, static_cast<size_t>(max_requests) * layout.held),
      node_bests_(context, kPurpose, max_requests) {}

// Row 0 of `splittable_` stands for the root's parent, and row n + 1 for node n.
void SplitFinder::StartTree(const Layout& placed, const std::vector<uint8_t>& features) {
  splittable_.Assign(features);
  if (std::exchange(placed_, &placed) == &layout_ && placed_ == &layout_) return;
  features_.Assign(placed.features);
  feature_of_segment_.Assign(placed.feature_of_segment);
  feature_of_category_.Assign(placed.feature_of_category);
  categorical_features_.Assign(placed.categorical_features);
}

void SplitFinder::Find(const std::vector<Request>& requests, const SearchNode* described,
                       const int* moved, Sums* histograms, GrownTree* tree) {
  const int64_t count = static_cast<int64_t>(requests.size());
  const int features = layout_.held;
  const int segments = static_cast<int>(placed_->feature_of_segment.size());
  const int categories = static_cast<int>(placed_->feature_of_category.size());
  const int categorical = static_cast<int>(placed_->categorical_features.size());
  shortlist_lengths_.AssignZeros(count * categorical);
  stripe_ends_.AssignZeros(2 * count * categorical * split_.max_categories);
  const Search search{split_,
                      tree->scale,
                      features_.data(),
                      feature_settings_.data(),
                      feature_of_segment_.data(),
                      feature_of_category_.data(),
                      categorical_features_.data(),
                      features,
                      segments,
                      categories,
                      categorical,
                      placed_->cells,
                      described,
                      moved,
                      allowed_.data(),
                      histograms,
                      splittable_.data(),
                      segment_totals_.data(),
                      segment_bests_.data(),
                      category_keys_.data(),
                      shortlists_.data(),
                      stripe_ends_.data(),
                      shortlist_lengths_.data(),
                      category_ends_.data(),
                      feature_bests_.data()};
  const int shares = static_cast<int>(std::sqrt(features));

  Kernels& kernels = *context_->kernels;
  kernels.ForEach(count * segments, TotalSegments{search});
  kernels.ForEach(count * segments, split_.IsPlain() ? Map(SearchSegments<true>{search})
                                                     : SearchSegments<false>{search});
  kernels.ForEach(count * categories, KeyCategories{search});
  kernels.ForEach(count * categories, ShortlistCategories{search});
  kernels.ForEach(count * categorical * RankCategories::kThreads, RankCategories{search});
  kernels.ForEach(count * features, SearchFeatures{search});
  kernels.ForEach(count * shares, PickAmongFeatures{search, shares});
  kernels.ForEach(count, PickAmongShares{search, shares, node_bests_.data(), categories_.data()});

  std::vector<Candidate> bests;
  for (const NodeBest& found : node_bests_.Read(count)) {
    tree->nodes[requests[bests.size()].node].all_rows = found.rows;
    bests.push_back(found.best);
  }
  std::vector<int> bins = categories_.Read(count * split_.max_categories);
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
    const bool is_lower =
        layout_.features[offer.feature].index < layout_.features[best.feature].index;
    if (offer.gain > best.gain || (offer.gain == best.gain && is_lower)) {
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
