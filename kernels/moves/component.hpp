// Moves of one component at a time. They work on `chain.parts`, which holds the state. None depends on the labels, so
// sorting the result keeps a move valid on the ordered space.
#pragma once

#include "kernels/chain.hpp"
#include "kernels/parts.hpp"

namespace manychain::kernels {

/// The log of the uncertainty that one observation leaves in a slot.
template <class T>
MC_INLINE T log_unit(const Slot<Scalar<T>>& slot, Lanes<T> part) {
  return T(slot.unit_power) * part[1 + slot.unit_slot] + T(slot.log_unit);
}

/// The log of the weight of all components but the chosen one. 1 - w would round to 0 beside empty components.
template <class T>
MC_CALL T log_rest(const Mixture<Scalar<T>>& mixture, Lanes<T> parts, T chosen) {
  const auto other = [&](int k)
                         MC_LAMBDA { return select(chosen == T(k), T(-infinity), parts[k * mixture.part_size()]); };
  T top(-infinity);
  for (int k = 0; k < mixture.components; ++k) top = max(top, other(k));
  T total(0);
  for (int k = 0; k < mixture.components; ++k) total += exp(other(k) - top);
  return top + log(total);
}

/// A random walk of one component, scaled by its own width and by the observations that it holds.
template <class T>
MC_CALL T nudge(Chain<T>& chain) {
  const auto& job = chain.job;
  const int size = job.mixture.part_size();
  const bool weights = job.mixture.log_ratios > 0;
  const Lanes<T> from = chain.held;
  const Lanes<T> to = chain.held + size;
  const T chosen = uniform_below(chain.random, job.mixture.components);
  const Scalar<T> crowding = size > 3 ? log(static_cast<Scalar<T>>(size) / 3) / 2 : 0;  // steps shrink with dimension
  const T log_boldness = uniform(chain.random) * T(2) - T(0.5) - T(crowding);
  gaussians(chain.random, size, chain.noise);
  take_part(job.mixture, chain.parts, chosen, from);
  copy(from, size, to);

  const auto log_scale = [&](T log_weight) MC_LAMBDA {
    return log_boldness - T(0.5) * log(T(job.rows.observations) * exp(log_weight) + T(1));
  };
  const T forth = log_scale(from[0]);
  if (weights) to[0] += exp(forth) * chain.noise[0];
  const T back = weights ? log_scale(-softplus(log_rest(job.mixture, chain.parts, chosen) - to[0])) : forth;
  for (int i = 1; i < size; ++i) {
    const auto& slot = job.tuning.slots[i - 1];
    if (slot.movable) to[i] += exp(forth + log_unit(slot, from)) * chain.noise[i];
  }
  T correction(0);
  for (int i = 0; i < size; ++i) {
    if (i == 0 ? !weights : !job.tuning.slots[i - 1].movable) continue;
    T log_ratio = forth - back;
    if (i > 0) log_ratio += log_unit(job.tuning.slots[i - 1], from) - log_unit(job.tuning.slots[i - 1], to);
    correction += log_ratio + T(0.5) * square(chain.noise[i]) * (T(1) - exp(log_ratio + log_ratio));
  }
  put_part(job, to, chosen, chain.parts);
  return correction;
}

/// Replaces a component, most often a light one, by an independent draw from near its prior. Its log odds against the
/// rest are drawn near those of a component that holds no observation.
template <class T>
MC_CALL T redraw(Chain<T>& chain) {
  using S = Scalar<T>;
  const auto& job = chain.job;
  const int size = job.mixture.part_size();
  const Lanes<T> part = chain.held;
  const auto lightness = [&](T log_weight)
                             MC_LAMBDA { return T(1) / (T(job.rows.observations) * exp(log_weight) + T(4)); };
  const auto total_lightness = [&](T shift) MC_LAMBDA {
    T total(0);
    for (int k = 0; k < job.mixture.components; ++k) {
      total += chain.spare[k] = lightness(chain.parts[k * size] + shift);
    }
    return total;
  };
  const T total = total_lightness(T(0));
  T left = uniform(chain.random) * total;
  T chosen(0);
  S concentration = job.mixture.concentration[0];
  for (int k = 1; k < job.mixture.components; ++k) {
    left -= chain.spare[k - 1];
    chosen = select(left > T(0), T(k), chosen);
    concentration = min(concentration, job.mixture.concentration[k]);
  }
  take_part(job.mixture, chain.parts, chosen, part);
  const T chance = lightness(part[0]) / total;

  T correction(0);
  const auto replace = [&](T old, S centre, S scale) MC_LAMBDA {
    const T z = logistic(chain.random);
    correction += logistic_log_density((old - T(centre)) * T(1 / scale)) - logistic_log_density(z);
    return T(centre) + T(scale) * z;
  };
  for (int i = 1; i < size; ++i) {
    const auto& slot = job.tuning.slots[i - 1];
    if (slot.movable) part[i] = replace(part[i], slot.birth_centre, slot.birth_scale);
  }
  T shift(0);  // that makes the weights sum to 1 again
  if (job.mixture.log_ratios > 0) {
    const T rest = log_rest(job.mixture, chain.parts, chosen);
    const S spread = S(0.5) / concentration;
    const T odds =
        replace(part[0] - rest, log((1 + concentration) / (job.rows.observations + 1)) - spread, S(0.35) + spread);
    part[0] = rest + odds;
    shift = -rest - softplus(odds);
  }
  put_part(job, part, chosen, chain.parts);
  return correction + log(lightness(part[0] + shift) / (total_lightness(shift) * chance));
}

}  // namespace manychain::kernels
