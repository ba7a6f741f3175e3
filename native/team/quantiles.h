// Exact quantiles of values that are spread over the workers, as LightGBM defines them. The
// workers close in on each by counting, so no value leaves its worker.
#pragma once

#include <vector>

#include "team/team.h"

namespace lightgbm_spark {

struct Weighted {
  double value;
  float weight;
};

struct QuantileRule {
  double alpha;
  // What a weight of 1 is in fixed point, where weights add up exactly. 0 if there are no weights.
  double weight_unit;
};

// One for each group, of which a worker gives its own members in the order of their rows.
std::vector<double> Quantiles(const Team& team, std::vector<std::vector<Weighted>> groups,
                              QuantileRule rule);

}  // namespace lightgbm_spark
