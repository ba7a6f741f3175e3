// In place of LightGBM's src/boosting/boosting.cpp.
#include <LightGBM/boosting.h>

#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>

#include "boosting/dart.hpp"
#include "boosting/device_boosting.h"

namespace LightGBM {
namespace {

template <class Kind>
std::unique_ptr<Boosting> Create(bool is_on_device) {
  if (is_on_device) return std::make_unique<lightgbm_spark::DeviceBoosting<Kind>>();
  return std::make_unique<Kind>();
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
