// The options of sensitivity, predict and landscape. Each command also takes the model's and the machine's, but for
// predict, whose model is the saved run's.
#pragma once

#include "host/files/settings.hpp"
#include "manychain/landscape.hpp"
#include "manychain/predict.hpp"
#include "manychain/sensitivity.hpp"

namespace manychain {

/// With those of the sampler's settings that apply. --init and --chains are the study's own.
Settings sensitivity_settings(SensitivityOptions& how, Options& options);
Settings settings_of(PredictOptions& how);
Settings settings_of(LandscapeOptions& how);

}  // namespace manychain
