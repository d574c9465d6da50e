// A loop that does nothing but keep the multiply-add units busy, to measure what the processor can do.
#pragma once

#include "kernels/cpu/pack.hpp"

namespace manychain::kernels {
inline namespace MANYCHAIN_ISA {

/// Returns the multiply-adds made, over all lanes. Twelve independent sums hide the latency of two or three units, and
/// fit in sixteen registers.
template <class S>
double spin_multiply_adds(std::int64_t rounds) {
  constexpr int sums = 12;
  volatile S half = 0.5;  // read and written, so that the compiler can neither foresee the sums nor drop them
  const Pack<S> factor(half);
  Pack<S> sum[sums];
  MC_UNROLL
  for (int i = 0; i < sums; ++i) sum[i] = Pack<S>(i + 2);
  for (std::int64_t round = 0; round < rounds; ++round) {
    MC_UNROLL
    for (Pack<S>& one : sum) one = one * factor + factor;
  }
  MC_UNROLL
  for (int i = 1; i < sums; ++i) sum[0] += sum[i];
  for (int lane = 0; lane < Pack<S>::lanes; ++lane) half = sum[0].v[lane];
  return static_cast<double>(rounds) * sums * Pack<S>::lanes;
}

}  // namespace MANYCHAIN_ISA
}  // namespace manychain::kernels
