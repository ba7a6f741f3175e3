#include "collective/histogram_exchange.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the exchange of histograms";

// In an exchange, a worker sends and receives at most this many cells, or one histogram.
constexpr int kMaxCellsAtOnce = 1 << 23;
// Sending this many cells takes about as long as an exchange.
constexpr int kCellsOfExchange = 1 << 16;
// Building a histogram takes a step for each value, which is one feature of one row. An H100 takes
// so many steps in the time that any batch needs to travel, and so many more for each of the
// batch's cells at 100 Gbit/s.
constexpr double kValuesOfBatch = 1.2e8, kValuesOfCell = 570;
// The first waves stay undivided until they have added this share to the cells of a tree. Quantized
// sums have less than half the bits, so they get twice the share.
constexpr double kUndividedShare = 0.1;
// A feature of up to so many bins is short: its bin of zero is a part of it worth leaving out.
constexpr int kMaxShortBins = 32;

}  // namespace

HistogramExchange::HistogramExchange(const ContextPtr& context, int max_leaves)
    : context_(context),
      side_(context->communicator.nccl ? context->communicator.nccl->device()
                                       : OpenDevice(context->gpu, Priority::kHigh)),
      packed_(context, side_->kernels.get()),
      cells_(context, kPurpose),
      short_features_(context, kPurpose),
      jobs_of_tree_(Min(max_leaves, kMaxWaveWidth)) {}

void HistogramExchange::StartTree(const Layout& layout, const std::vector<uint8_t>& features) {
  is_divided_ = false;
  jobs_of_last_tree_ = std::exchange(jobs_of_tree_, 0);
  packed_.StartTree();
  if (features == features_) return;
  const Communicator& communicator = context_->communicator;
  features_ = features;
  feature_count_ = std::reduce(features.begin(), features.end(), 0);
  int64_t all_bins = 0, bins_before = 0;
  for (size_t at = 0; at < features.size(); ++at)
    all_bins += features[at] * layout.features[at].bins;

  own_features_ = {};
  std::vector<int> cells;
  std::vector<ShortFeature> shorts;
  cell_starts_.assign(communicator.size + 1, 0);
  short_starts_.assign(communicator.size + 1, 0);
  for (size_t at = 0; at < features.size(); ++at) {
    if (!features[at]) continue;
    const Feature& feature = layout.features[at];
    const int64_t worker = (bins_before + feature.bins / 2) * communicator.size / all_bins;
    bins_before += feature.bins;
    if (worker < communicator.rank) own_features_.first = at + 1;
    if (worker <= communicator.rank) own_features_.second = at + 1;
    const bool is_short = feature.bins <= kMaxShortBins;
    if (is_short)
      shorts.push_back({feature.first_cell, feature.cell_stride, feature.bins, feature.zero_bin});
    for (int bin = 0; bin < feature.bins; ++bin) {
      if (!is_short || bin != feature.zero_bin) cells.push_back(feature.Cell(bin));
    }
    std::fill(cell_starts_.begin() + worker + 1, cell_starts_.end(), cells.size());
    std::fill(short_starts_.begin() + worker + 1, short_starts_.end(), shorts.size());
  }
  cells_.Assign(cells);
  short_features_.Assign(shorts);
}

bool HistogramExchange::StartsDividing(const HistogramWave& wave) {
  const int64_t others = context_->communicator.size - 1, cells = others * cell_starts_.back();
  const double share = kUndividedShare * (wave.gradients.quantized ? 2 : 1);
  const bool is_small = cells * wave.count <= kCellsOfExchange;
  const bool is_early = others * (jobs_of_tree_ + wave.count) <= share * jobs_of_last_tree_;
  if (is_divided_ || is_small || (is_early && cells <= kMaxCellsAtOnce)) return false;
  return is_divided_ = true;
}

Counts HistogramExchange::Sum(const HistogramWave& wave, const std::vector<int64_t>& rows,
                              int counts, const Build& build) {
  jobs_of_tree_ += wave.count;
  const std::vector<int> ends = BatchEnds(rows);
  Kernels &main = *context_->kernels, &side = *side_->kernels;
  build(0, ends[0]);
  for (size_t at = 0;; ++at) {
    const bool is_last = at + 1 == ends.size();
    packed_.Prepare(CellsOf(wave, at == 0 ? 0 : ends[at - 1], ends[at]), wave.moved,
                    is_last ? counts : 0,
                    at == 0 ? PackedExchange::kFirst : PackedExchange::kLater);
    side.Follow(&main);
    if (!is_last) build(ends[at], ends[at + 1]);
    const Counts result = packed_.Exchange();
    packed_.Add(is_last ? &main : &side);
    if (is_last) return result;
  }
}

void HistogramExchange::Complete(const HistogramWave& wave, const SearchNode* nodes,
                                 int count) const {
  const Share own = ShareOf(context_->communicator.rank);
  const FillUnsentBins fill{nodes, short_features_.data() + own.first_short,
                            own.end_short - own.first_short, wave.histograms, wave.cells};
  context_->kernels->ForEach(int64_t{count} * fill.count, fill);
}

HistogramExchange::Share HistogramExchange::ShareOf(int worker) const {
  const int first = is_divided_ ? worker : 0,
            end = is_divided_ ? worker + 1 : context_->communicator.size;
  return {cell_starts_[first], cell_starts_[end], short_starts_[first], short_starts_[end]};
}

std::vector<int> HistogramExchange::BatchEnds(const std::vector<int64_t>& rows) const {
  const int64_t size = context_->communicator.size;
  // A worker sends all shares but its own, and receives its own from each of the others.
  int64_t cells = Max(cell_starts_.back(), 1);
  for (int worker = 0; worker < size; ++worker) {
    const Share share = ShareOf(worker);
    cells = Max(cells, (size - 1) * (share.end_cell - share.first_cell));
  }
  const int step = static_cast<int>(Max<int64_t>(kMaxCellsAtOnce / cells, 1));
  const int64_t sent = (size - 1) * cell_starts_.back() / (is_divided_ ? size : 1);
  std::vector<int> ends{Min(step, SmallJobs(rows, sent))};
  const int jobs = static_cast<int>(rows.size());
  while (ends.back() < jobs) ends.push_back(Min(ends.back() + step, jobs));
  return ends;
}

// Every histogram has the same `cells` to send, but the largest nodes take longest to build. So the
// small ones go first, and travel while the others are built. Those are at least a quarter, and
// take at least as long as the travel on a fast network. Where that cannot be, all jobs are small.
int HistogramExchange::SmallJobs(const std::vector<int64_t>& rows, int64_t cells) const {
  const int jobs = static_cast<int>(rows.size());
  double values = 0;
  for (int small = jobs - 1; small * cells >= kCellsOfExchange && small > 0; --small) {
    values += static_cast<double>(rows[small]) * feature_count_ / context_->communicator.size;
    if (4 * small <= 3 * jobs && values >= kValuesOfBatch + kValuesOfCell * small * cells)
      return small;
  }
  return jobs;
}

std::vector<ListedCells> HistogramExchange::CellsOf(const HistogramWave& wave, int first,
                                                    int end) const {
  std::vector<ListedCells> listed;
  for (int worker = 0; worker < context_->communicator.size; ++worker) {
    const Share share = ShareOf(worker);
    listed.push_back({wave.histograms, wave.cells, wave.jobs + first, end - first,
                      cells_.data() + share.first_cell, share.end_cell - share.first_cell});
  }
  return listed;
}

}  // namespace lightgbm_spark
