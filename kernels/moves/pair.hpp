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
    if (widens(job, slot))
      first[1 + slot.unit_slot] += T(Scalar<T>(0.5) / slot.unit_power) * log(T(1) + square(second[i]));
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
    if (widens(job, slot))
      first[1 + slot.unit_slot] -= T(Scalar<T>(0.5) / slot.unit_power) * log(T(1) + square(second[i]));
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

/// Writes each component's affinity for `part`, the chosen one, to `chain.spare`, and returns their sum. It falls with
/// the share of a merger's variance that would lie between the two, so it is high for overlapping and for light
/// components.
template <class T>
MC_CALL T affinities(Chain<T>& chain, Lanes<T> part, T chosen) {
  const auto& job = chain.job;
  const int size = job.mixture.part_size();
  T total(0);
  for (int k = 0; k < job.mixture.components; ++k) {
    const Lanes<T> other = chain.parts + k * size;
    const T share = T(1) / (T(1) + exp(other[0] - part[0]));
    T distance(0);
    for (int i = 1; i < size; ++i) {
      const auto& slot = job.tuning.slots[i - 1];
      T variance(1);
      if (slot.unit_power != 0) {
        variance = share * exp(T(2) * log_unit(slot, part)) + (T(1) - share) * exp(T(2) * log_unit(slot, other));
      }
      distance += square(part[i] - other[i]) / variance;
    }
    distance *= share * (T(1) - share);
    const T affinity = select(distance < T(100), T(1) / square(T(3) + distance), T(1e-4));
    total += chain.spare[k] = select(chosen == T(k), T(0), affinity);
  }
  return total;
}

/// The log probability that `partner` was drawn for the chosen component; with `draw`, it is drawn first.
template <class T>
MC_CALL T log_partner_chance(Chain<T>& chain, Lanes<T> part, T chosen, T& partner, bool draw) {
  const int components = chain.job.mixture.components;
  const T total = affinities(chain, part, chosen);
  T left = draw ? uniform(chain.random) * total : T(0);
  T affinity(0);
  for (int k = 0; k < components; ++k) {
    if (draw) partner = select(left > T(0) && chain.spare[k] > T(0), T(k), partner);
    left -= chain.spare[k];
    affinity = select(partner == T(k), chain.spare[k], affinity);
  }
  return log(affinity / total);
}

/// Draws a pair and holds it as its merger and difference. Returns the terms of the Hastings correction that this
/// gives.
template <class T>
MC_CALL T take_pair(Chain<T>& chain, T& i, T& j) {
  const auto& job = chain.job;
  const Lanes<T> second = chain.held + job.mixture.part_size();
  j = i = uniform_below(chain.random, job.mixture.components);
  take_part(job.mixture, chain.parts, i, chain.held);
  const T log_chance = log_partner_chance(chain, chain.held, i, j, true);
  take_part(job.mixture, chain.parts, j, second);
  return -log_chance - merge(job, chain.held, second);
}

/// The reverse of `take_pair`, into the places i and j.
template <class T>
MC_CALL T put_pair(Chain<T>& chain, T i, T j) {
  const auto& job = chain.job;
  const Lanes<T> second = chain.held + job.mixture.part_size();
  const T log_jacobian = split(job, chain.held, second);
  put_part(job, chain.held, i, chain.parts);
  put_part(job, second, j, chain.parts);
  return log_jacobian + log_partner_chance(chain, chain.held, i, j, false);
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
    T log_scale = T(-0.08) * log_held;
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
  const int size = chain.job.mixture.part_size();
  const Lanes<T> difference = chain.held + size;
  T i;
  T j;
  const T correction = take_pair(chain, i, j);
  const T scale = exp(uniform(chain.random) * T(-2.5));
  gaussians(chain.random, size, chain.noise);
  difference[0] += T(2.5) * scale * chain.noise[0];
  for (int at = 1; at < size; ++at) difference[at] += T(0.4) * scale * chain.noise[at];
  return correction + put_pair(chain, i, j);
}

/// Merges one pair and splits a component with the place that this frees: a third one, or the merger itself.
template <class T>
MC_CALL T split_merge(Chain<T>& chain) {
  const auto& job = chain.job;
  const Lanes<T> merger = chain.held;
  const Lanes<T> difference = chain.held + job.mixture.part_size();
  T i;
  T j;
  T correction = take_pair(chain, i, j);
  correction += difference_log_density(chain, merger, difference, false);
  put_part(job, merger, i, chain.parts);
  const T l = another(chain.random, job.mixture.components, j);
  take_part(job.mixture, chain.parts, l, merger);
  correction -= difference_log_density(chain, merger, difference, true);
  return correction + put_pair(chain, l, j);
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
