// The working memory of one chain, or of one pack of chains.
#pragma once

#include "kernels/job.hpp"
#include "kernels/random.hpp"

namespace manychain::kernels {

/// Parts that a move can hold at once, beside the candidate's.
inline constexpr int held_parts = 2;

template <class T>
struct Chain {
  const Job<Scalar<T>>& job;
  Random<T> random;
  Lanes<T> state;      ///< [dimension + solo rows]
  Lanes<T> candidate;  ///< [dimension]: a move's proposal.
  Lanes<T> noise;      ///< [dimension + slots + 1]
  Lanes<T> parts;      ///< [components][1 + slots]
  Lanes<T> held;       ///< [held_parts][1 + slots]
  Lanes<T> constants;  ///< [components][constants]
  Lanes<T> spare;      ///< [the larger of components and the proposal's size]
  Lanes<T> distances;  ///< [the proposal's size]
  Lanes<T> accepted;   ///< [move_count]
  int size = 0;        ///< Of all of these.

  /// Lays the arrays out in `memory`, which may be null to learn the size alone.
  MC_INLINE Chain(const Job<Scalar<T>>& of, Lanes<T> memory) : job(of) {
    const auto& mixture = job.mixture;
    const int members = job.tuning.proposal.size;
    const auto take = [&](int count) MC_LAMBDA {
      size += count;
#ifndef __CUDA_ARCH__  // there, the test would hide from the compiler that the memory is shared memory
      if (memory.first == nullptr) return memory;
#endif
      return memory + (size - count);
    };
    state = take(mixture.dimension + job.tuning.solo.rows);
    candidate = take(mixture.dimension);
    noise = take(mixture.dimension + mixture.part_size());
    parts = take(mixture.components * mixture.part_size());
    held = take(held_parts * mixture.part_size());
    constants = take(mixture.components * mixture.constants);
    spare = take(members > mixture.components ? members : mixture.components);
    distances = take(members);
    accepted = take(move_count);
  }
};

}  // namespace manychain::kernels
