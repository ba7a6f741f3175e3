#include "boosting/auc.h"

#include <utility>
#include <vector>

namespace lightgbm_spark {

Auc::Auc(ContextPtr context, const LightGBM::Metadata& metadata, int rows)
    : context_(std::move(context)),
      rows_(rows),
      weights_(context_, "AUC"),
      sorted_weights_(context_, "AUC"),
      sorted_scores_(context_, "AUC"),
      wins_(context_, "AUC") {
  // AUC takes 28 bytes a row and some scratch space for the sort. Requiring 64 leaves as much again
  // for the learner.
  if (context_->kernels->FreeBytes() / 64 < static_cast<size_t>(rows)) return;
  std::vector<float> weights(rows);
  double positives = 0, negatives = 0;
  for (int row = 0; row < rows; ++row) {
    const float weight = metadata.weights() ? metadata.weights()[row] : 1.0f;
    if (weight < 0) return;
    const bool is_positive = metadata.label()[row] > 0;
    (is_positive ? positives : negatives) += weight;
    weights[row] = is_positive ? weight : -weight;
  }
  if (!(positives > 0 && negatives > 0)) return;
  // The scales are chosen so that twice the total weight of a class still fits into 63 bits.
  positive_scale_ = std::ldexp(1.0, 60 - std::ilogb(positives));
  negative_scale_ = std::ldexp(1.0, 60 - std::ilogb(negatives));
  weights_.Assign(weights);
}

std::optional<double> Auc::Of(const double* scores) {
  if (!weights_.data()) return std::nullopt;
  Kernels& kernels = *context_->kernels;
  sorted_scores_.Reserve(size_t{2} * rows_);
  sorted_weights_.Reserve(size_t{2} * rows_);
  kernels.Copy(sorted_scores_.data(), scores, rows_ * sizeof(double));
  kernels.Copy(sorted_weights_.data(), weights_.data(), rows_ * sizeof(float));
  const int at = kernels.Sort(sorted_scores_.data(), sorted_weights_.data(), rows_);
  int64_t* spare_half = reinterpret_cast<int64_t*>(sorted_scores_.data() + (rows_ - at));
  const SortedRows sorted{sorted_scores_.data() + at,
                          sorted_weights_.data() + at,
                          spare_half,
                          rows_,
                          positive_scale_,
                          negative_scale_};
  kernels.ForEach(rows_, WeighNegatives{sorted});
  kernels.PrefixSum(sorted.negatives, rows_);
  const Totals wins = Reduce(rows_, SumWins{sorted}, &wins_);
  return static_cast<double>(wins.sums[1]) / static_cast<double>(wins.sums[0]);
}

}  // namespace lightgbm_spark
