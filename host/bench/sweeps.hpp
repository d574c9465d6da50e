// Turns a benchmark's lists of values into the cases to measure.
#pragma once

#include "manychain/bench.hpp"

namespace manychain {

/// Rows that have only their `sweep` and `settings`. Throws `InputError` on bad options.
std::vector<BenchRow> plan_sweeps(BenchOptions options, const BenchHardware& hardware);

/// Those of a fit in this case. Single precision is left to the fit's audit, which would refuse it on long data.
Options options_of(const BenchCase& settings);

}  // namespace manychain
