// The data that a benchmark fits.
#pragma once

#include "manychain/bench.hpp"
#include "manychain/data.hpp"

namespace manychain {

/// Drawn from components of equal weight that hardly overlap, so that a fit's time shows the hardware and not the
/// difficulty of the posterior.
Data bench_data(const BenchCase& settings, std::uint64_t seed);

}  // namespace manychain
