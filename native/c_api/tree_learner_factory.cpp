// Replaces LightGBM's src/treelearner/tree_learner.cpp, so that device_type=cuda creates a
// DeviceTreeLearner.
#include <LightGBM/tree_learner.h>

#include <stdexcept>
#include <string>

#include "boosting/tree_learner.h"
#include "c_api/hand_over.h"
#include "treelearner/linear_tree_learner.h"
#include "treelearner/parallel_tree_learner.h"

namespace LightGBM {

TreeLearner* TreeLearner::CreateTreeLearner(const std::string& split, const std::string& device,
                                            const Config* config, const bool) {
  if (device == "cuda")
    return new lightgbm_spark::DeviceTreeLearner(*config, lightgbm_spark::HandOver::Current());
  // The JVM's library loader looks for this message to tell that a library has no OpenCL.
  if (device != "cpu")
    throw std::invalid_argument("GPU Tree Learner was not enabled in this build.");

  if (split == "data") return new DataParallelTreeLearner<SerialTreeLearner>(config);
  if (split == "voting") return new VotingParallelTreeLearner<SerialTreeLearner>(config);
  if (split == "feature") return new FeatureParallelTreeLearner<SerialTreeLearner>(config);
  if (config->linear_tree) return new LinearTreeLearner<SerialTreeLearner>(config);
  return new SerialTreeLearner(config);
}

}  // namespace LightGBM
