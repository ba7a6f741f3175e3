#include "collective/histogram_exchange.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the exchange of histograms";
constexpr int64_t kMaxBytesAtOnce = 64 << 20;

}  // namespace

HistogramExchange::HistogramExchange(const ContextPtr& context)
    : context_(context), cells_(context, kPurpose), packed_(context, kPurpose) {}

const std::vector<uint8_t>& HistogramExchange::StartTree(const Layout& layout,
                                                         const std::vector<uint8_t>& features) {
  if (features == features_) return own_features_;
  const Communicator& communicator = context_->communicator;
  features_ = features;
  int64_t all_bins = 0;
  for (size_t at = 0; at < features.size(); ++at)
    all_bins += features[at] * layout.features[at].bins;

  std::vector<int> cells;
  own_features_.assign(features.size(), 0);
  starts_.assign(communicator.size + 1, 0);
  for (size_t at = 0; at < features.size(); ++at) {
    if (!features[at]) continue;
    const Feature& feature = layout.features[at];
    const int worker =
        static_cast<int>((cells.size() + feature.bins / 2) * communicator.size / all_bins);
    own_features_[at] = worker == communicator.rank;
    for (int bin = 0; bin < feature.bins; ++bin) cells.push_back(feature.Cell(bin));
    std::fill(starts_.begin() + worker + 1, starts_.end(), cells.size());
  }
  cells_.Assign(cells);
  return own_features_;
}

void HistogramExchange::Allreduce(const HistogramWave& wave) {
  const int64_t bytes = starts_.back() * sizeof(Sums);
  const int jobs = static_cast<int>(std::clamp<int64_t>(kMaxBytesAtOnce / bytes, 1, wave.count));
  for (int first = 0; first < wave.count; first += jobs) {
    Allreduce(wave, first, std::min(jobs, wave.count - first));
  }
}

void HistogramExchange::Allreduce(const HistogramWave& wave, int first_job, int jobs) {
  const Communicator& communicator = context_->communicator;
  const size_t all = starts_.back() * jobs;
  const size_t own = (starts_[communicator.rank + 1] - starts_[communicator.rank]) * jobs;
  packed_.Grow(all);
  sent_.resize(std::max(sent_.size(), all));
  received_.resize(std::max(received_.size(), own + 1));

  PackHistograms pack{wave.histograms,       wave.cells, cells_.data(), packed_.data(), false,
                      wave.jobs + first_job, jobs};
  context_->kernels->ForEach(all, pack);
  packed_.ReadInto(sent_.data(), all);

  std::vector<int64_t> words = starts_;
  for (int64_t& start : words) start *= 2 * jobs;
  communicator.ReduceScatterSum(&sent_[0].g, words, &received_[0].g);

  packed_.Write(0, received_.data(), own);
  pack.unpacks = true;
  pack.packed_cells += starts_[communicator.rank];
  context_->kernels->ForEach(own, pack);
}

}  // namespace lightgbm_spark
