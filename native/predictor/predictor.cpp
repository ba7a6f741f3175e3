#include "predictor/predictor.h"

#include <algorithm>
#include <stdexcept>

namespace lightgbm_spark {
namespace {

constexpr int kMaxShares = 32;

}  // namespace

struct Predictor::Lane {
  explicit Lane(int gpu) : work(OpenDevice(gpu), "a batch of rows") {}

  Buffer<uint8_t> work;
};

template <class T>
const T* Predictor::Upload(const T* values, size_t count) {
  auto& bytes = arrays_.emplace_back(device_, "the model");
  bytes.Assign(reinterpret_cast<const uint8_t*>(values), count * sizeof(T));
  return reinterpret_cast<const T*>(bytes.data());
}

Predictor::Predictor(int gpu, int columns, const ForestView& forest, const ShapArrays* shap)
    : gpu_(gpu), columns_(columns), device_(OpenDevice(gpu)), forest_(forest) {
  const int places = forest.roots[forest.trees];
  const int sets = std::count_if(forest.nodes, forest.nodes + places,
                                 [](PackedNode node) { return node.IsCategorical(); });
  forest_.columns = Upload(forest.columns, forest.views);
  forest_.readings = Upload(forest.readings, forest.views);
  forest_.threshold_starts = Upload(forest.threshold_starts, forest.views + 1);
  forest_.thresholds = Upload(forest.thresholds, forest.threshold_starts[forest.views]);
  forest_.set_starts = Upload(forest.set_starts, sets + 1);
  forest_.set_words = Upload(forest.set_words, forest.set_starts[sets]);
  forest_.roots = Upload(forest.roots, forest.trees + 1);
  std::vector<PackedNode> nodes(places);
  for (int tree = 0; tree < forest.trees; ++tree) {
    for (int at = forest.roots[tree]; at < forest.roots[tree + 1]; ++at)
      nodes[at] = WalkTrees::Prepared(forest.nodes[at], forest.roots[tree]);
  }
  forest_.nodes = Upload(nodes.data(), places);
  forest_.values = Upload(forest.values, places);
  if (shap) {
    const Tours tours(forest, *shap);
    const int points = shap->point_starts[forest.trees];
    levels_ = tours.levels;
    tours_ = {Upload(tours.starts.data(), tours.starts.size()),
              Upload(tours.steps.data(), tours.steps.size()),
              Upload(shap->point_starts, forest.trees + 1),
              Upload(shap->points, points),
              Upload(shap->weights, points),
              std::clamp(forest.trees / forest.outputs, 1, kMaxShares)};
  }
  device_->kernels->Wait();
}

Predictor::~Predictor() = default;

int Predictor::MaxRows(Prediction what) const {
  const size_t pinned_bytes = (columns_ + ResultsOfRow(what) + 1) * sizeof(double);
  return std::max<int>(kLaneBytes / std::max(WorkBytesOfRow(what), pinned_bytes), 1);
}

std::shared_ptr<Predictor::Lane> Predictor::BorrowLane() {
  std::unique_lock lock(mutex_);
  if (idle_.empty() && lanes_.size() < kMaxLanes)
    idle_.push_back(lanes_.emplace_back(std::make_unique<Lane>(gpu_)).get());
  returned_.wait(lock, [&] { return !idle_.empty(); });
  Lane* lane = idle_.back();
  idle_.pop_back();
  lock.unlock();
  return {lane, [this](Lane* own) {
            const std::lock_guard returning(mutex_);
            idle_.push_back(own);
            returned_.notify_one();
          }};
}

size_t Predictor::ResultsOfRow(Prediction what) const {
  if (what == Prediction::kLeaves) return forest_.trees;
  return size_t{1} * forest_.outputs * (what == Prediction::kShap ? columns_ : 1);
}

size_t Predictor::WorkBytesOfRow(Prediction what) const {
  const size_t of_input = columns_ * sizeof(double) + forest_.views * sizeof(uint32_t);
  if (what != Prediction::kShap) return of_input + forest_.trees * sizeof(int);
  return of_input + (columns_ * sizeof(double) + levels_) * tours_.shares * forest_.outputs;
}

void Predictor::Predict(Prediction what, int rows, BatchValues values, double* results) {
  if (what == Prediction::kShap && tours_.shares == 0)
    throw std::logic_error("This predictor was created without the arrays for SHAP.");
  if (rows > MaxRows(what)) throw std::logic_error("The batch has too many rows.");
  const std::shared_ptr<Lane> lane = BorrowLane();
  lane->work.Reserve(std::max(kLaneBytes, WorkBytesOfRow(what)));
  Kernels& kernels = lane->work.kernels();
  // The GPU's copy engine reads the host's memory faster than a kernel does.
  const size_t count = size_t{1} * columns_ * rows;
  kernels.Upload(lane->work.data(), values.cells,
                 count * (values.are_floats ? sizeof(float) : sizeof(double)));
  values.cells = lane->work.data();
  uint8_t* work = lane->work.data() + count * sizeof(double);
  const int64_t ranked = int64_t{forest_.views} * rows, outputs = ResultsOfRow(what) * rows;
  if (what == Prediction::kShap) {
    const int64_t cells = outputs * tours_.shares;
    auto* parts = reinterpret_cast<double*>(work);
    auto* ranks = reinterpret_cast<uint32_t*>(parts + cells);
    const TourTrees tour{forest_, tours_, rows, ranks, reinterpret_cast<uint8_t*>(ranks + ranked),
                         parts};
    kernels.Zero(parts, cells * sizeof(double));
    kernels.ForEach(ranked, RankValues{forest_, rows, values, ranks});
    kernels.ForEach(tour.Threads(), tour);
    kernels.ForEach(outputs, AddShares{tours_.shares, forest_.outputs * rows, parts, results});
  } else {
    auto* ranks = reinterpret_cast<uint32_t*>(work);
    const WalkTrees walk{forest_, rows, ranks, reinterpret_cast<int*>(ranks + ranked)};
    kernels.ForEach(ranked, RankValues{forest_, rows, values, ranks});
    kernels.ForEachBlock(walk.Blocks(), walk);
    if (what == Prediction::kScores) {
      kernels.ForEach(outputs, AddLeaves{forest_, rows, walk.places, results});
    } else {
      kernels.ForEach(outputs, NumberLeaves{forest_.nodes, walk.places, results});
    }
  }
  kernels.Wait();
}

}  // namespace lightgbm_spark
