#include "tree/sampled_columns.h"

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the sampled features";

}  // namespace

SampledColumns::SampledColumns(const ContextPtr& context, const Layout& layout,
                               const TreeBins& bins)
    : context_(context),
      whole_(layout),
      stored_(bins.stored()),
      groups_(context, "the layout", layout.groups),
      sources_(context, kPurpose),
      copy_(context, kPurpose, bins.sampled_bytes()) {}

void SampledColumns::StartTree(const std::vector<uint8_t>& kept) {
  if (!stored_.by_columns) return;
  narrowed_ = whole_.Narrowed(kept);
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
  const GatherColumns gather{stored_, groups_.data(), sources_.data(), copy_.data()};
  context_->kernels->ForEach(gather.ThreadsOfGroup() * narrowed_->groups.size(), gather);
}

}  // namespace lightgbm_spark
