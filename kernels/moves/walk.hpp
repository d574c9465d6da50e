// The random walk: candidate = state + L z. Like every move, it writes `chain.candidate` and returns the log of the
// Hastings correction.
#pragma once

#include "kernels/chain.hpp"

namespace manychain::kernels {

template <class T>
MC_CALL T walk(Chain<T>& chain) {
  const int dimension = chain.job.mixture.dimension;
  gaussians(chain.random, dimension, chain.noise);
  const Scalar<T>* factor = chain.job.tuning.walk.data;
  for (int i = 0; i < dimension; ++i) {
    T step(0);
    for (int j = 0; j <= i; ++j) step += T(*factor++) * chain.noise[j];
    chain.candidate[i] = chain.state[i] + step;
  }
  return T(0);
}

}  // namespace manychain::kernels
