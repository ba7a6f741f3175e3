// Replaces LightGBM's src/boosting/boosting.cpp, so that device_type=cuda creates a DeviceBoosting.
#include <LightGBM/boosting.h>

#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "boosting/dart.hpp"
#include "boosting/device_boosting.h"
#include "c_api/hand_over.h"

namespace LightGBM {
namespace {

// DART reads an uninitialised private flag if its scores are requested before the first round, as a
// custom objective does. Its random draws would then depend on what the memory held. This code
// clears the flag, using the rule that an explicit instantiation may name a private member.
void MarkAsNotDropped(DART* dart);
template <bool DART::* kHasDropped>
struct DartsFlag {
  friend void MarkAsNotDropped(DART* dart) { dart->*kHasDropped = false; }
};
template struct DartsFlag<&DART::is_update_score_cur_iter_>;

template <class Kind>
std::unique_ptr<Boosting> Create(bool is_on_device) {
  std::unique_ptr<Kind> boosting = is_on_device
                                       ? std::make_unique<lightgbm_spark::DeviceBoosting<Kind>>(
                                             lightgbm_spark::HandOver::Current().communicator)
                                       : std::make_unique<Kind>();
  if constexpr (std::is_same_v<Kind, DART>) MarkAsNotDropped(boosting.get());
  return boosting;
}

}  // namespace

bool Boosting::LoadFileToBoosting(Boosting* boosting, const char* filename) {
  if (!boosting) return true;
  std::ifstream file(filename, std::ios::binary);
  if (!file) throw std::invalid_argument(std::string("Could not open ") + filename);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.compare(0, 4, "tree") != 0) {
    throw std::invalid_argument(std::string(filename) + " is not a LightGBM model.");
  }
  return boosting->LoadModelFromString(text.data(), text.size());
}

Boosting* Boosting::CreateBoosting(const std::string& kind, const char* filename,
                                   const std::string& device, const int) {
  const bool has_file = filename && *filename, is_on_device = device == "cuda" && !has_file;
  std::unique_ptr<Boosting> boosting = kind == "dart" ? Create<DART>(is_on_device)
                                       : kind == "rf" ? Create<RF>(is_on_device)
                                                      : Create<GBDT>(is_on_device);
  if (has_file) LoadFileToBoosting(boosting.get(), filename);
  return boosting.release();
}

}  // namespace LightGBM
