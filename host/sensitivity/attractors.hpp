// The modes and traps at which chains end.
#pragma once

#include "host/fit/workings.hpp"
#include "manychain/sensitivity.hpp"

namespace manychain {

/// Fills in `modes`, and each start's `end_mode`, `mode_shares` and `elsewhere`. `ends` holds the last states of each
/// start's chains in turn. `floor` is a log density that the posterior's draws hardly ever fall below.
void find_attractors(const Workings& workings, const States& ends, double floor, Sensitivity& study);

}  // namespace manychain
