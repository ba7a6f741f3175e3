// Checks LightGBM's parameters and translates them into the learner's settings.
#pragma once

#include <LightGBM/config.h>
#include <LightGBM/dataset.h>

#include "core/layout.h"
#include "tree/tree_settings.h"

namespace lightgbm_spark {

// Throws, naming the first parameter that the learner would otherwise ignore.
void RefuseUnsupported(const LightGBM::Config& config, const LightGBM::Dataset& dataset);

TreeSettings TreeSettingsOf(const LightGBM::Config& config, const Layout& layout, int wave_width);

}  // namespace lightgbm_spark
