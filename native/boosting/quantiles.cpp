#include "boosting/quantiles.h"

#include <algorithm>
#include <cmath>

namespace lightgbm_spark {
namespace {

constexpr char kPurpose[] = "the quantiles of the leaves";
constexpr int64_t kMaxCounts = 1 << 18;

// Merges in the result of a worker that holds later rows.
void Merge(const Selection& later, Selection* into) {
  into->key_below = std::max(into->key_below, later.key_below);
  into->highest_key = std::max(into->highest_key, later.highest_key);
  if (into->first_row != 0) return;
  into->first_row = later.first_row;
  into->first_weight = later.first_weight;
}

// The quantile lies between the value that was found and the next lower one.
double Unweighted(const Selection& found, QuantileRule rule) {
  const double descent = rule.Descent(found.all.rows), whole = std::floor(descent);
  const double upper = FromOrderedBits(found.key);
  const bool has_step = found.below.rows > 0 && found.below.rows == found.all.rows - 1 - whole;
  return has_step ? upper - (upper - FromOrderedBits(found.key_below)) * (descent - whole) : upper;
}

double WithWeights(const Selection& found, QuantileRule rule) {
  if (found.first_row == 0) return FromOrderedBits(found.highest_key);
  const double upper = FromOrderedBits(found.key);
  const double excess = found.all.weight * rule.alpha - found.below.weight;
  const bool is_at_an_end = found.below.rows == 0 || found.below.rows == found.all.rows - 1;
  if (is_at_an_end || excess >= found.first_weight) return upper;
  const double lower = FromOrderedBits(found.key_below);
  if (found.first_weight < rule.weight_unit) return lower;
  return excess / found.first_weight * (upper - lower) + lower;
}

}  // namespace

Quantiles::Quantiles(const ContextPtr& context)
    : context_(context),
      leaf_of_row_(context, kPurpose),
      selections_(context, kPurpose),
      counts_(context, kPurpose),
      totals_(context, kPurpose) {}

double Quantiles::OfAll(const Residuals& residuals) {
  leaf_of_row_.AssignZeros(residuals.labels.rows);
  return Find(residuals, 1)[0];
}

std::vector<double> Quantiles::OfLeaves(const Residuals& residuals, const TreeWalk& walk, Bag bag,
                                        int leaves) {
  leaf_of_row_.Reserve(residuals.labels.rows);
  context_->kernels->ForEach(residuals.labels.rows, FindLeaves{walk, bag, leaf_of_row_.data()});
  return Find(residuals, leaves);
}

std::vector<double> Quantiles::Find(const Residuals& residuals, int leaves) {
  Kernels& kernels = *context_->kernels;
  const int64_t rows = residuals.labels.rows;
  // Shorter digits take more passes, but fewer counts in memory and between the workers.
  constexpr int kLong = DigitPass::kMaxBits;
  const int bits =
      leaves <= kMaxCounts >> kLong && !context_->communicator.SplitsRows() ? kLong : 4;
  const int64_t cells = int64_t{leaves} << bits;
  const int copies = static_cast<int>(std::clamp<int64_t>(Min(kMaxCounts, rows) / cells, 1, 32));
  selections_.AssignZeros(leaves);
  counts_.AssignZeros(copies * cells);
  totals_.Grow(cells);

  DigitPass pass{selections_.data(), leaves, 0, bits, copies, counts_.data(), totals_.data()};
  for (; pass.known < 64; pass.known += bits) {
    kernels.ForEach(rows, CountDigits{residuals, pass, leaf_of_row_.data()});
    kernels.ForEach(cells, AddUpCopies{pass});
    if (context_->communicator.SplitsRows()) AddUpWorkers(cells);
    kernels.ForEachBlock(leaves, SettleDigit{pass, residuals.rule});
  }
  // With all digits known, this finds the rows that have the key and their lower neighbours.
  kernels.ForEach(rows, CountDigits{residuals, pass, leaf_of_row_.data()});
  kernels.ForEach(leaves, WeighFirstRows{residuals, selections_.data()});

  std::vector<Selection> found = selections_.Read(leaves);
  if (context_->communicator.SplitsRows()) found = context_->communicator.Allgather(found);
  for (size_t at = leaves; at < found.size(); ++at) Merge(found[at], &found[at % leaves]);
  std::vector<double> values;
  for (int leaf = 0; leaf < leaves; ++leaf) {
    values.push_back(residuals.rule.weight_unit > 0 ? WithWeights(found[leaf], residuals.rule)
                                                    : Unweighted(found[leaf], residuals.rule));
  }
  return values;
}

void Quantiles::AddUpWorkers(int64_t cells) {
  std::vector<int64_t> words(2 * cells);
  context_->kernels->Download(words.data(), totals_.data(), cells * sizeof(Tally));
  context_->communicator.AllreduceSum(&words);
  context_->kernels->Upload(totals_.data(), words.data(), cells * sizeof(Tally));
}

}  // namespace lightgbm_spark
