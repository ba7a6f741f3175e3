// The exported functions that apply a model on a GPU.
#include "predictor/predictor.h"

#include <cstring>

#include "c_api/status.h"

using lightgbm_spark::Predictor;
using lightgbm_spark::StatusOf;

// Copies a model to a GPU. ForestView and ShapArrays describe the arrays. Those of ShapArrays are
// null unless SHAP values will be asked for.
LIGHTGBM_C_EXPORT int LGBM_SparkPredictorCreate(
    int gpu, int width, int views, int trees, int outputs, const int* columns,
    const lightgbm_spark::Reading* readings, const int* threshold_starts, const double* thresholds,
    const int* set_starts, const uint32_t* set_words, const int* roots,
    const lightgbm_spark::PackedNode* nodes, const double* values, const int* earlier,
    const double* covers, const int* point_starts, const double* points, const double* weights,
    Predictor** out) {
  return StatusOf([&] {
    const lightgbm_spark::ShapArrays shap{earlier, covers, point_starts, points, weights};
    *out = new Predictor(gpu, width,
                         {views, trees, outputs, columns, readings, threshold_starts, thresholds,
                          set_starts, set_words, roots, nodes, values},
                         point_starts ? &shap : nullptr);
  });
}

// Returns the most rows of a batch, and not a status.
LIGHTGBM_C_EXPORT int LGBM_SparkPredictorMaxRows(const Predictor* predictor,
                                                 lightgbm_spark::Prediction what) {
  return predictor->MaxRows(what);
}

// Copies values as floats, and returns whether that changed none of them, and not a status. The
// loop has no branch, so that the compiler vectorises it, which a JVM does not do for these
// conversions.
LIGHTGBM_C_EXPORT int LGBM_SparkNarrow(const double* values, int count, float* floats) {
  uint64_t changed_bits = 0;
  for (int at = 0; at < count; ++at) {
    const double narrowed = floats[at] = static_cast<float>(values[at]);
    uint64_t before, after;
    std::memcpy(&before, &values[at], sizeof before);
    std::memcpy(&after, &narrowed, sizeof after);
    changed_bits |= before ^ after;
  }
  return changed_bits == 0;
}

// Any number of threads may call this at once.
LIGHTGBM_C_EXPORT int LGBM_SparkPredictorPredict(Predictor* predictor,
                                                 lightgbm_spark::Prediction what, int rows,
                                                 const void* values, int are_floats,
                                                 double* results) {
  return StatusOf([&] { predictor->Predict(what, rows, {values, are_floats != 0}, results); });
}

LIGHTGBM_C_EXPORT int LGBM_SparkPredictorFree(Predictor* predictor) {
  return StatusOf([&] { delete predictor; });
}
