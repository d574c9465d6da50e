// What this machine is, what it can do at best, and how much of its memory the process holds.
#pragma once

#include "manychain/bench.hpp"

namespace manychain {

BenchHardware describe_hardware();

/// The observations a second that the case's device cannot exceed, or `unknown`. On a CPU it is measured, for about
/// `seconds`.
double hardware_limit(const BenchCase& settings, double seconds);
std::string limit_method(bool with_gpu);

/// Returns freed memory to the system, and starts the process's record of its peak afresh.
void reset_peak_memory();
/// In bytes.
double peak_memory();

}  // namespace manychain
