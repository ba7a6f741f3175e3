#include "team/quantiles.h"

#include <LightGBM/utils/openmp_wrapper.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace lightgbm_spark {
namespace {

constexpr uint64_t kSign = uint64_t{1} << 63;

// Keys order as their values do.
uint64_t KeyOf(double value) {
  uint64_t bits;
  value += 0.0;  // Makes -0 into 0.
  std::memcpy(&bits, &value, sizeof bits);
  return bits & kSign ? ~bits : bits | kSign;
}

double ValueOf(uint64_t key) {
  const uint64_t bits = key & kSign ? key ^ kSign : ~key;
  double value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// What lies around a key.
struct Surroundings {
  int64_t count_below, weight_below;
  uint64_t key_below, highest_key;  // 0 if there is none.
  int64_t first_weight;             // Of the first row that has the key, or -1.

  void Add(const Surroundings& later) {
    count_below += later.count_below;
    weight_below += later.weight_below;
    key_below = std::max(key_below, later.key_below);
    highest_key = std::max(highest_key, later.highest_key);
    if (first_weight < 0) first_weight = later.first_weight;
  }
};

// A worker's members of one group.
class Sorted {
 public:
  Sorted() = default;
  Sorted(std::vector<Weighted> members, double unit) {
    std::stable_sort(members.begin(), members.end(),
                     [](Weighted a, Weighted b) { return KeyOf(a.value) < KeyOf(b.value); });
    for (const auto [value, weight] : members) {
      keys_.push_back(KeyOf(value));
      before_.push_back(before_.back() + (unit > 0 ? std::llround(weight * unit) : 1));
    }
  }

  int64_t count() const { return keys_.size(); }
  int64_t weight() const { return before_.back(); }
  int64_t WeightBelow(uint64_t key) const { return before_[CountBelow(key)]; }

  Surroundings Around(uint64_t key) const {
    const int64_t at = CountBelow(key);
    const bool has_key = at < count() && keys_[at] == key;
    return {at, before_[at], at > 0 ? keys_[at - 1] : 0, keys_.empty() ? 0 : keys_.back(),
            has_key ? before_[at + 1] - before_[at] : -1};
  }

 private:
  int64_t CountBelow(uint64_t key) const {
    return std::lower_bound(keys_.begin(), keys_.end(), key) - keys_.begin();
  }

  std::vector<uint64_t> keys_;
  std::vector<int64_t> before_{0};
};

// For each group, the highest key with no more than its limit of weight below it.
std::vector<uint64_t> Search(const Team& team, const std::vector<Sorted>& groups,
                             const std::vector<int64_t>& limits) {
  constexpr int kBitsAtOnce = 4, kTrials = (1 << kBitsAtOnce) - 1;
  std::vector<uint64_t> keys(groups.size());
  for (int shift = 64 - kBitsAtOnce; shift >= 0; shift -= kBitsAtOnce) {
    std::vector<int64_t> weights;
    for (size_t n = 0; n < groups.size(); ++n) {
      for (uint64_t trial = 1; trial <= kTrials; ++trial) {
        weights.push_back(groups[n].WeightBelow(keys[n] | trial << shift));
      }
    }
    team.AddUp(&weights);
    for (size_t at = 0; at < weights.size(); ++at) {
      if (weights[at] <= limits[at / kTrials]) keys[at / kTrials] += uint64_t{1} << shift;
    }
  }
  return keys;
}

// How far below the highest of `count` values the quantile lies, in ranks.
double Descent(int64_t count, double alpha) { return (count - 1) * (1 - alpha); }

double Unweighted(uint64_t key, const Surroundings& around, int64_t count, double alpha) {
  const double descent = Descent(count, alpha), whole = std::floor(descent), upper = ValueOf(key);
  const bool has_step = around.count_below > 0 && around.count_below == count - 1 - whole;
  return has_step ? upper - (upper - ValueOf(around.key_below)) * (descent - whole) : upper;
}

double WithWeights(uint64_t key, const Surroundings& around, int64_t count, int64_t weight,
                   QuantileRule rule) {
  if (around.first_weight < 0) return ValueOf(around.highest_key);
  const double upper = ValueOf(key), excess = weight * rule.alpha - around.weight_below;
  const bool is_at_an_end = around.count_below == 0 || around.count_below == count - 1;
  if (is_at_an_end || excess >= around.first_weight) return upper;
  const double lower = ValueOf(around.key_below);
  if (around.first_weight < rule.weight_unit) return lower;
  return excess / around.first_weight * (upper - lower) + lower;
}

}  // namespace

std::vector<double> Quantiles(const Team& team, std::vector<std::vector<Weighted>> members,
                              QuantileRule rule) {
  const int count = static_cast<int>(members.size());
  const bool has_weights = rule.weight_unit > 0;
  std::vector<Sorted> groups(count);
#pragma omp parallel for num_threads(OMP_NUM_THREADS()) schedule(dynamic)
  for (int n = 0; n < count; ++n) groups[n] = Sorted(std::move(members[n]), rule.weight_unit);

  std::vector<int64_t> totals, limits;
  for (const Sorted& group : groups) totals.insert(totals.end(), {group.count(), group.weight()});
  team.AddUp(&totals);
  for (int n = 0; n < count; ++n) {
    const int64_t rows = totals[2 * n];
    limits.push_back(has_weights ? static_cast<int64_t>(totals[2 * n + 1] * rule.alpha)
                                 : rows - 1 - static_cast<int64_t>(Descent(rows, rule.alpha)));
  }
  const std::vector<uint64_t> keys = Search(team, groups, limits);

  std::vector<Surroundings> around;
  for (int n = 0; n < count; ++n) around.push_back(groups[n].Around(keys[n]));
  if (team.SplitsRows()) around = team.Gather(around);
  for (size_t at = count; at < around.size(); ++at) around[at % count].Add(around[at]);

  std::vector<double> result;
  for (int n = 0; n < count; ++n) {
    result.push_back(has_weights
                         ? WithWeights(keys[n], around[n], totals[2 * n], totals[2 * n + 1], rule)
                         : Unweighted(keys[n], around[n], totals[2 * n], rule.alpha));
  }
  return result;
}

}  // namespace lightgbm_spark
