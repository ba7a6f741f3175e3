#include "collective/histogram_exchange.h"

#include <algorithm>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the exchange of histograms";
constexpr int64_t kMaxBytesAtOnce = 64 << 20;

}  // namespace

HistogramExchange::HistogramExchange(const ContextPtr& context)
    : context_(context),
      cells_(context, kPurpose),
      listed_(context, kPurpose),
      counts_(context, kPurpose) {}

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

std::vector<int64_t> HistogramExchange::Sum(const HistogramWave& wave,
                                            const std::vector<int>& counts, int64_t max_rows) {
  const bool fits_32_bits =
      wave.gradients.quantized && max_rows * wave.gradients.levels < INT32_MAX;
  words_of_cell_ = context_->communicator.nccl && fits_32_bits ? 1 : 2;
  const int64_t bytes_of_job = starts_.back() * words_of_cell_ * sizeof(int64_t);
  const int step = static_cast<int>(Max<int64_t>(kMaxBytesAtOnce / bytes_of_job, 1));
  std::vector<int64_t> totals(counts.begin(), counts.end());
  SumJobs(wave, 0, Min(step, wave.count), {totals.data(), static_cast<int64_t>(totals.size()), 1});
  for (int first = step; first < wave.count; first += step)
    SumJobs(wave, first, Min(step, wave.count - first), {});
  return totals;
}

// `listed_` becomes a table with a row for each listed cell, and the words of all jobs as columns.
void HistogramExchange::SumJobs(const HistogramWave& wave, int first_job, int jobs,
                                IntegerTable counts) {
  const int columns = jobs * words_of_cell_, rank = context_->communicator.rank;
  listed_.Grow(starts_.back() * columns);
  PackHistograms list{wave.histograms, wave.cells, cells_.data(),         listed_.data(),
                      words_of_cell_,  false,      wave.jobs + first_job, jobs};
  context_->kernels->ForEach(starts_.back() * jobs, list);

  context_->communicator.nccl ? SumOnDevices(columns, counts) : SumOnHosts(columns, counts);

  list.unpacks = true;
  list.packed_cells += starts_[rank];
  list.packed += starts_[rank] * columns;
  context_->kernels->ForEach((starts_[rank + 1] - starts_[rank]) * jobs, list);
}

void HistogramExchange::SumOnDevices(int columns, IntegerTable counts) {
  counts_.Assign(counts.values, counts.rows);
  std::vector<Nccl::Words> parts{{counts_.data(), counts.rows, Nccl::Words::kAllWorkers}};
  for (int worker = 0; worker < context_->communicator.size; ++worker) {
    const IntegerTable share = ShareOf({listed_.data(), starts_.back(), columns}, worker);
    parts.push_back({share.values, share.rows * columns, worker});
  }
  context_->communicator.SumOnDevices(parts, context_->kernels.get());
  counts_.ReadInto(counts.values, counts.rows);
}

void HistogramExchange::SumOnHosts(int columns, IntegerTable counts) {
  const size_t all = starts_.back() * columns;
  on_host_.resize(Max(on_host_.size(), all));
  listed_.ReadInto(on_host_.data(), all);
  const IntegerTable sums{on_host_.data(), starts_.back(), columns};
  Exchange(sums, counts);
  const IntegerTable own = ShareOf(sums, context_->communicator.rank);
  listed_.Write(own.values - sums.values, own.values, own.rows * columns);
}

// `sums` has a row for each listed cell. This adds the other workers' numbers to this worker's
// share of those rows, and to all `counts`.
void HistogramExchange::Exchange(IntegerTable sums, IntegerTable counts) {
  const Communicator& communicator = context_->communicator;
  const auto room = [&](int worker) {
    return counts.PackedRoom() + ShareOf(sums, worker).PackedRoom();
  };
  int64_t all_room = 0;
  for (int worker = 0; worker < communicator.size; ++worker) all_room += room(worker);
  sent_.resize(Max<size_t>(sent_.size(), ExchangedBytes(all_room)));

  uint8_t* end = sent_.data();
  std::vector<int32_t> bounds{0};
  for (int worker = 0; worker < communicator.size; ++worker) {
    if (worker != communicator.rank) end = ShareOf(sums, worker).Pack(counts.Pack(end));
    bounds.push_back(static_cast<int32_t>(end - sent_.data()));
  }
  const int64_t own_room = room(communicator.rank);
  received_.resize(Max<size_t>(received_.size(), own_room * communicator.size));
  communicator.AllToAll(sent_.data(), bounds, received_.data(), static_cast<int32_t>(own_room));

  for (int worker = 0; worker < communicator.size; ++worker) {
    if (worker != communicator.rank)
      ShareOf(sums, communicator.rank).AddPacked(counts.AddPacked(&received_[worker * own_room]));
  }
}

}  // namespace lightgbm_spark
