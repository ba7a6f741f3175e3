// Holds one copy of a model on a GPU, and applies it for any number of threads.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/buffer.h"
#include "predictor/tours.h"

namespace lightgbm_spark {

// The order is that of `Prediction` in loader/binding/CudaPredictor.scala.
enum class Prediction : int { kScores, kLeaves, kShap };

class Predictor {
 public:
  // The arrays are on the host. `shap` is null unless the caller will ask for SHAP values.
  Predictor(int gpu, int columns, const ForestView& forest, const ShapArrays* shap);
  ~Predictor();

  // The most rows that one call of Predict takes.
  int MaxRows(Prediction what) const;

  // `values` has the rows of each column in turn. `results` gets the rows of each output, of each
  // tree, or for SHAP of each column and output. Both must be pinned, since the GPU reads and
  // writes them directly.
  void Predict(Prediction what, int rows, BatchValues values, double* results);

 private:
  // A stream with its working memory. Their number and size bound what a model takes of the GPU.
  struct Lane;
  static constexpr int kMaxLanes = 8;
  static constexpr size_t kLaneBytes = 32 << 20;

  template <class T>
  const T* Upload(const T* values, size_t count);
  std::shared_ptr<Lane> BorrowLane();
  size_t ResultsOfRow(Prediction what) const;
  size_t WorkBytesOfRow(Prediction what) const;

  int gpu_, columns_, levels_ = 0;
  DevicePtr device_;
  std::deque<Buffer<uint8_t>> arrays_;
  ForestView forest_;
  ToursView tours_{};

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Lane*> idle_;
};

}  // namespace lightgbm_spark
