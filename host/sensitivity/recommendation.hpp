// Where to start, and how long to burn in.
#pragma once

#include "manychain/sensitivity.hpp"

namespace manychain {

/// From the study's starts and modes.
Recommendation recommend(const Sensitivity& study);

}  // namespace manychain
