// Chains that share nothing. After its state, each carries the step at which it converged and, if it adapts, the factor
// F of its own random walk: candidate = state + F z.
#pragma once

#include "kernels/chain.hpp"

namespace manychain::kernels {

template <class T>
MC_CALL T solo_walk(Chain<T>& chain) {
  const int dimension = chain.job.mixture.dimension;
  gaussians(chain.random, dimension, chain.noise);
  const Lanes<T> factor = chain.state + (dimension + solo_factor_row);
  for (int i = 0; i < dimension; ++i) {
    T step(0);
    MC_NO_UNROLL
    for (int j = 0; j < dimension; ++j) step += factor[i * dimension + j] * chain.noise[j];
    chain.candidate[i] = chain.state[i] + step;
  }
  return T(0);
}

/// Robust adaptive Metropolis (Vihola, 2012): F F' becomes F (I + eta (accepted - aim) z z' / |z|^2) F', where
/// eta = min(1, d step^(-2/3)). F need not be triangular, so it takes the matrix's square root, I + c z z' / |z|^2.
/// `accepted` is 0 or 1, and the state is still the one that the candidate came from.
template <class T>
MC_CALL void adapt_solo(Chain<T>& chain, T accepted, T step) {
  const int dimension = chain.job.mixture.dimension;
  const T aim = T(0.234) + T(0.2) / T(dimension);  // the best rate falls from 0.44 in one dimension
  const T eta = min(T(1), T(dimension) * exp2(log2(step) * T(-2. / 3)));
  T length(1e-30);
  for (int j = 0; j < dimension; ++j) length += square(chain.noise[j]);
  const T stretch = (sqrt(T(1) + eta * (accepted - aim)) - T(1)) / length;
  const Lanes<T> factor = chain.state + (dimension + solo_factor_row);
  for (int i = 0; i < dimension; ++i) {
    const T moved = stretch * (chain.candidate[i] - chain.state[i]);
    MC_NO_UNROLL
    for (int j = 0; j < dimension; ++j) factor[i * dimension + j] += moved * chain.noise[j];
  }
}

template <class T>
MC_INLINE void note_entry(Chain<T>& chain, T log_density, T step) {
  T& entry = chain.state[chain.job.mixture.dimension + solo_entry_row];
  entry = select(entry < T(0) && log_density > T(chain.job.tuning.solo.threshold), step, entry);
}

}  // namespace manychain::kernels
