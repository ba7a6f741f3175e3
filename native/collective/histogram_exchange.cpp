#include "collective/histogram_exchange.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

// In an exchange, a worker sends and receives at most this many cells, or one histogram.
constexpr int kMaxCellsAtOnce = 1 << 23;
// Sending this many more cells takes about as long as a second exchange.
constexpr int kMaxUndividedCells = 1 << 16;

}  // namespace

HistogramExchange::HistogramExchange(const ContextPtr& context)
    : context_(context), cells_(context, "the exchange of histograms"), packed_(context) {}

void HistogramExchange::StartTree(const Layout& layout, const std::vector<uint8_t>& features) {
  is_divided_ = false;
  if (features == features_) return;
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
    std::fill(starts_.begin() + worker + 1, starts_.end(), static_cast<int>(cells.size()));
  }
  cells_.Assign(cells);
}

bool HistogramExchange::StartsDividing(const HistogramWave& wave) {
  const int64_t sent = int64_t{context_->communicator.size - 1} * wave.count * starts_.back();
  if (is_divided_ || sent <= kMaxUndividedCells) return false;
  return is_divided_ = true;
}

std::vector<int64_t> HistogramExchange::Sum(const HistogramWave& wave,
                                            const std::vector<int>& counts) {
  // A worker sends all shares but its own, and receives its own from each of the others.
  int64_t most_cells = starts_.back();
  for (size_t next = 1; next < starts_.size(); ++next)
    most_cells =
        Max<int64_t>(most_cells, (starts_.size() - 2) * (starts_[next] - starts_[next - 1]));
  const int step = static_cast<int>(Max<int64_t>(kMaxCellsAtOnce / most_cells, 1));

  const auto sum = [&](int first_job, std::vector<int64_t> totals) {
    const int jobs = Min(step, wave.count - first_job);
    std::vector<ListedCells> shares;
    for (size_t next = 1; next < starts_.size(); ++next) {
      const int first = is_divided_ ? starts_[next - 1] : 0,
                end = is_divided_ ? starts_[next] : starts_.back();
      shares.push_back({wave.histograms, wave.cells, wave.jobs + first_job, jobs,
                        cells_.data() + first, end - first});
    }
    packed_.Sum(shares, &totals, context_->communicator.nccl && is_divided_ && jobs > 0);
    return totals;
  };
  const std::vector<int64_t> totals = sum(0, {counts.begin(), counts.end()});
  for (int first = step; first < wave.count; first += step) sum(first, {});
  return totals;
}

}  // namespace lightgbm_spark
