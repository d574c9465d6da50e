// Moves of two or three components, on `chain.parts`. A pair is written as its merger, which keeps the pair's weight,
// mean and variance, and as its difference. The data fix the merger well, and the difference only if the two lie apart.
#pragma once

#include "kernels/moves/component.hpp"

namespace manychain::kernels {

/// A component drawn evenly from those other than `taken`.
template <class T>
MC_INLINE T another(Random<T>& random, int components, T taken) {
  const T index = uniform_below(random, components - 1);
  return select(index < taken, index, index + T(1));
}

/// The shares f and 1 - f of a pair's weight, from the log odds between them.
template <class T>
struct Shares {
  T log_first, log_second;

  MC_INLINE explicit Shares(T odds) : log_first(-softplus(-odds)), log_second(log_first - odds) {}
  /// The log of sqrt(f (1 - f)).
  [[nodiscard]] MC_INLINE T log_balance() const { return T(0.5) * (log_first + log_second); }
  /// How far the power mean of u and u - gap lies above u.
  [[nodiscard]] MC_INLINE T lift(Scalar<T> power, T gap) const {
    return (log_first + softplus(log_second - log_first - T(power) * gap)) * T(1 / power);
  }
};

/// Whether the slot is a location whose pair's spread counts toward the merged scale.
template <class S>
MC_INLINE bool widens(const Job<S>& job, const Slot<S>& slot) {
  return slot.mean_power == 0 && slot.unit_power != 0 && job.tuning.slots[slot.unit_slot].movable;
}

/// Turns two parts into their merger and their difference, in place. A location's difference is in units of the pooled
/// width over sqrt(f (1 - f)). Returns the log Jacobian of the inverse.
template <class T>
MC_CALL T merge(const Job<Scalar<T>>& job, Lanes<T> first, Lanes<T> second) {
  second[0] = first[0] - second[0];
  const Shares<T> shares(second[0]);
  first[0] -= shares.log_first;
  for (int i = 1; i < job.mixture.part_size(); ++i) {
    const auto& slot = job.tuning.slots[i - 1];
    if (!slot.movable) continue;
    second[i] = first[i] - second[i];
    first[i] += slot.mean_power == 0 ? -exp(shares.log_second) * second[i] : shares.lift(slot.mean_power, second[i]);
  }
  T log_jacobian(0);
  for (int i = 1; i < job.mixture.part_size(); ++i) {
    const auto& slot = job.tuning.slots[i - 1];
    if (!slot.movable || slot.mean_power != 0) continue;
    const T log_size = log_unit(slot, first) - shares.log_balance();
    second[i] *= exp(-log_size);
    log_jacobian += log_size;
    if (widens(job, slot)) first[1 + slot.unit_slot] += T(0.5) * log(T(1) + square(second[i]));
  }
  return log_jacobian;
}

/// The inverse of `merge`. Returns its log Jacobian.
template <class T>
MC_CALL T split(const Job<Scalar<T>>& job, Lanes<T> first, Lanes<T> second) {
  const Shares<T> shares(second[0]);
  T log_jacobian(0);
  for (int i = job.mixture.part_size() - 1; i > 0; --i) {
    const auto& slot = job.tuning.slots[i - 1];
    if (!slot.movable || slot.mean_power != 0) continue;
    if (widens(job, slot)) first[1 + slot.unit_slot] -= T(0.5) * log(T(1) + square(second[i]));
    const T log_size = log_unit(slot, first) - shares.log_balance();
    second[i] *= exp(log_size);
    log_jacobian += log_size;
  }
  for (int i = 1; i < job.mixture.part_size(); ++i) {
    const auto& slot = job.tuning.slots[i - 1];
    if (!slot.movable) continue;
    first[i] -= slot.mean_power == 0 ? -exp(shares.log_second) * second[i] : shares.lift(slot.mean_power, second[i]);
    second[i] = first[i] - second[i];
  }
  first[0] += shares.log_first;
  second[0] = first[0] - second[0];
  return log_jacobian;
}

/// Replaces a pair's difference by a fresh one, unless `fresh` is false, and returns its log density up to a constant.
/// The log odds are logistic. The rest are Cauchy-like in their tails, so that pairs which lie apart can merge too, and
/// narrower the more observations the pair holds.
template <class T>
MC_CALL T difference_log_density(Chain<T>& chain, Lanes<T> merger, Lanes<T> difference, bool fresh) {
  const auto& job = chain.job;
  if (fresh) difference[0] = logistic(chain.random);
  T density = logistic_log_density(difference[0]);
  const T log_held = log(T(job.rows.observations) * exp(merger[0]) + T(4));
  const T log_balance = Shares<T>(difference[0]).log_balance();
  for (int i = 1; i < job.mixture.part_size(); ++i) {
    const auto& slot = job.tuning.slots[i - 1];
    if (!slot.movable) continue;
    T log_scale = T(-0.17) * log_held;
    if (slot.mean_power != 0) log_scale = T(-0.3) * log_held - T(0.5) * log_balance + log_unit(slot, merger);
    // z = x / sqrt(1 - x^2), for x uniform on (-1, 1), has density (1 + z^2)^-1.5 / 2.
    if (fresh) {
      const T u = uniform(chain.random);
      difference[i] = exp(log_scale) * (u - T(0.5)) / sqrt(u * (T(1) - u));
    }
    density -= T(1.5) * log(T(1) + square(difference[i] * exp(-log_scale))) + log_scale;
  }
  return density;
}

/// Changes a pair's difference and keeps its merger: along the ridge on which overlapping components trade weight.
template <class T>
MC_CALL T trade(Chain<T>& chain) {
  const auto& job = chain.job;
  const int size = job.mixture.part_size();
  const Lanes<T> first = chain.held;
  const Lanes<T> second = chain.held + size;
  const T i = uniform_below(chain.random, job.mixture.components);
  const T j = another(chain.random, job.mixture.components, i);
  take_part(job.mixture, chain.parts, i, first);
  take_part(job.mixture, chain.parts, j, second);
  T correction = -merge(job, first, second);
  const T scale = exp(uniform(chain.random) * T(-3));
  gaussians(chain.random, size, chain.noise);
  second[0] += T(2.5) * scale * chain.noise[0];
  for (int at = 1; at < size; ++at) second[at] += T(0.4) * scale * chain.noise[at];
  correction += split(job, first, second);
  put_part(job, first, i, chain.parts);
  put_part(job, second, j, chain.parts);
  return correction;
}

/// Merges one pair and splits a component with the place that this frees: a third one, or the merger itself.
template <class T>
MC_CALL T split_merge(Chain<T>& chain) {
  const auto& job = chain.job;
  const int size = job.mixture.part_size();
  const int components = job.mixture.components;
  const Lanes<T> first = chain.held;
  const Lanes<T> second = chain.held + size;
  const T i = uniform_below(chain.random, components);
  const T j = another(chain.random, components, i);
  take_part(job.mixture, chain.parts, i, first);
  take_part(job.mixture, chain.parts, j, second);
  T correction = -merge(job, first, second);
  correction += difference_log_density(chain, first, second, false);
  put_part(job, first, i, chain.parts);

  const T l = another(chain.random, components, j);
  take_part(job.mixture, chain.parts, l, first);
  correction -= difference_log_density(chain, first, second, true);
  correction += split(job, first, second);
  put_part(job, first, l, chain.parts);
  put_part(job, second, j, chain.parts);
  return correction;
}

/// Exchanges two components' labels, which matters where their priors differ.
template <class T>
MC_CALL T swap(Chain<T>& chain) {
  const auto& job = chain.job;
  const Lanes<T> second = chain.held + job.mixture.part_size();
  const T i = uniform_below(chain.random, job.mixture.components);
  const T j = another(chain.random, job.mixture.components, i);
  take_part(job.mixture, chain.parts, i, chain.held);
  take_part(job.mixture, chain.parts, j, second);
  put_part(job, chain.held, j, chain.parts);
  put_part(job, second, i, chain.parts);
  return T(0);
}

}  // namespace manychain::kernels
