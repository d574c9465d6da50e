// Applies one of the SIMD primitives to an array, in a given instruction set.
#pragma once

#include <cstdint>

namespace manychain::kernels {

enum class Probe : std::uint8_t {
  exp2,
  exp2_rough,
  log2,
  log2_ordinary,
  softplus,
  first_normal,
  second_normal,
  chi_squared
};

/// In place; `count` is a multiple of 16. Random values take their place as the chain's number, at the address of
/// zeros, and chi-squared reads its degrees of freedom from the array.
using ProbeFunction = void(Probe probe, bool single, double* values, int count);

// clang-format off
inline namespace avx512 { ProbeFunction probe_packs; }
inline namespace avx2 { ProbeFunction probe_packs; }
inline namespace baseline { ProbeFunction probe_packs; }
// clang-format on

}  // namespace manychain::kernels
