#include "boosting/class_growers.h"

#include <LightGBM/utils/openmp_wrapper.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "boosting/settings.h"

namespace lightgbm_spark {
namespace {

constexpr int kMaxGrowers = 8;

}  // namespace

ClassGrowers::ClassGrowers(const ContextPtr& context, const Layout& layout, DeviceScores* scores,
                           const LightGBM::Config& config, int wave_width)
    : context_(context),
      layout_(layout),
      settings_(TreeSettingsOf(config, layout, wave_width)),
      bins_(context, layout, scores->matrix(), settings_),
      ahead_(config.num_class) {
  // The growers share the budget for histograms, and each needs memory of its own for every row.
  const double pool_bytes = HistogramPool::Budget(*context, settings_);
  const double own_bytes = Grower::kRowBytes * bins_.stored().rows + bins_.sampled_bytes();
  const double room = Min(pool_bytes / HistogramPool::WantedBytes(layout.cells, settings_),
                          context->kernels->FreeBytes() / (6 * own_bytes));
  const int useful = context->communicator.size > 1
                         ? 1
                         : std::min({config.num_class, OMP_NUM_THREADS(), kMaxGrowers});
  const int count = static_cast<int>(std::clamp<double>(room, 1, useful));
  if (count > 1) settings_.pool_bytes = pool_bytes / count;
  for (int n = 0; n < count; ++n) {
    const ContextPtr own =
        n == 0 ? context : std::make_shared<Context>(context->gpu, Communicator{});
    growers_.push_back(std::make_unique<Grower>(own, layout, bins_, scores->router(), settings_));
  }
}

Journal::Entry ClassGrowers::Grow(int k, GradientView gradients, Bag bag, int round) {
  const int count = static_cast<int>(growers_.size());
  const auto grow = [&](int own) {
    const GrownTree& tree = growers_[own % count]->Grow(gradients.gradients + own * gradients.rows,
                                                        bag, Key{}.With(round).With(own));
    return Describe(tree, layout_, settings_.split.min_gain);
  };
  if (count == 1) return grow(k);

  if (!is_grown_) {
    context_->kernels->Wait();  // The other queues read the gradients and the bag too.
    std::vector<std::exception_ptr> failures(count);
#pragma omp parallel for num_threads(count) schedule(static, 1)
    for (int grower = 0; grower < count; ++grower) {
      try {
        for (int own = grower; own < gradients.classes; own += count) {
          if (own >= k) ahead_[own] = grow(own);
        }
      } catch (...) {
        failures[grower] = std::current_exception();
      }
    }
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
    is_grown_ = true;
  }
  return std::move(ahead_[k]);
}

}  // namespace lightgbm_spark
