#include "tree/sampled_columns.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the sampled features";
// A copy pays off only up to this share of the bins: making it takes one pass over all bins, and a
// tree's histograms take about three.
constexpr double kLargestShare = 0.7;

}  // namespace

// The copy may take a sixth of the free memory, because the histograms may take half, and the old
// and the new buffer briefly coexist when the copy grows.
SampledColumns::SampledColumns(const ContextPtr& context, const Layout& layout, BinView bins)
    : context_(context),
      whole_(layout),
      bins_(bins),
      max_bytes_(context->kernels->FreeBytes() / 6),
      whole_groups_(context, "the layout", layout.groups),
      groups_(context, kPurpose),
      sources_(context, kPurpose),
      copy_(context, kPurpose) {}

void SampledColumns::StartTree(const std::vector<uint8_t>& kept, Bag bag) {
  narrowed_.reset();
  if (std::find(kept.begin(), kept.end(), 0) == kept.end()) return;
  narrowed_ = whole_.Narrowed(kept);
  if (!IsWorthCopying(*narrowed_)) return narrowed_.reset();

  std::vector<Column> sources;
  for (int at = 0; at < whole_.held; ++at) {
    if (!kept[at]) continue;
    const Column source = whole_.features[at].column;
    const int lane = narrowed_->features[at].column.lane;
    if (lane == 0) sources.insert(sources.end(), kGroupFeatures, source);
    sources.end()[lane - kGroupFeatures] = source;
  }
  sources_.Assign(sources);
  groups_.Assign(narrowed_->groups);
  copy_.Reserve(bins_.rows * narrowed_->row_bytes);
  const GatherColumns gather{bins_, bag, groups_.data(), sources_.data(), copy_.data()};
  context_->kernels->ForEach(32 * gather.Tiles() * narrowed_->groups.size(), gather);
}

// A narrowed layout can need more cells than the whole one, if features of few bins come to share a
// group with a feature of many.
bool SampledColumns::IsWorthCopying(const Layout& narrowed) const {
  return narrowed.row_bytes <= kLargestShare * whole_.row_bytes &&
         static_cast<size_t>(bins_.rows * narrowed.row_bytes) <= max_bytes_ &&
         narrowed.cells <= whole_.cells &&
         narrowed.feature_of_segment.size() <= whole_.feature_of_segment.size();
}

}  // namespace lightgbm_spark
