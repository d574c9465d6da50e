// Vectorised sorting, in place and ascending.
#pragma once

#include <cstdint>
#include <span>

namespace manychain {

/// The values hold no NaN.
void sort_values(std::span<float> values);
void sort_values(std::span<double> values);
void sort_values(std::span<std::uint64_t> values);

}  // namespace manychain
