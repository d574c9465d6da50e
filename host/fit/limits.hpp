// Checks of the options that need no data, and of the memory that a run would take.
#pragma once

#include <cstdint>

#include "manychain/options.hpp"

namespace manychain {

/// Throws `InputError` for a value out of range.
void check_options(const Options& options);

/// Three quarters of the machine's memory, in bytes.
double memory_limit();

/// The bytes that so many kept draws take, with the diagnostics' scratch.
double memory_needed(double chains, double draws, double quantities);

/// Throws `InputError` if the run would not fit.
void check_memory(std::int64_t chains, std::int64_t draws, std::size_t quantities);

}  // namespace manychain
