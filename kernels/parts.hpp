// Between a state and its parts, and the order of exchangeable components.
#pragma once

#include "kernels/job.hpp"

namespace manychain::kernels {

/// Spells out a state by component, with weights that sum to 1.
template <class T>
MC_CALL void expand(const Mixture<Scalar<T>>& mixture, Lanes<T> state, Lanes<T> parts) {
  const int size = mixture.part_size();
  T log_total(0);
  if (mixture.log_ratios == 1) {
    log_total = softplus(state[0]);
  } else if (mixture.log_ratios > 1) {
    T top(0);
    for (int k = 0; k < mixture.log_ratios; ++k) top = max(top, state[k]);
    T total = exp(-top);
    for (int k = 0; k < mixture.log_ratios; ++k) total += exp(state[k] - top);
    log_total = top + log(total);
  }
  for (int k = 0; k < mixture.components; ++k) {
    const Lanes<T> part = parts + k * size;
    part[0] = (k < mixture.log_ratios ? state[k] : T(mixture.known[k * size])) - log_total;
    for (int slot = 0; slot < mixture.slots; ++slot) {
      const int source = mixture.source[k * mixture.slots + slot];
      part[1 + slot] = source < 0 ? T(mixture.known[k * size + 1 + slot]) : state[source];
    }
  }
}

/// The inverse of `expand`. The weights need not sum to 1.
template <class T>
MC_CALL void contract(const Mixture<Scalar<T>>& mixture, Lanes<T> parts, Lanes<T> state) {
  const int size = mixture.part_size();
  for (int k = 0; k < mixture.components; ++k) {
    const Lanes<T> part = parts + k * size;
    if (k < mixture.log_ratios) state[k] = part[0] - parts[mixture.log_ratios * size];
    for (int slot = 0; slot < mixture.slots; ++slot) {
      const int source = mixture.source[k * mixture.slots + slot];
      if (source >= 0) state[source] = part[1 + slot];
    }
  }
}

/// Adds `sign` times its base to each slot that has one.
template <class T>
MC_INLINE void shear(const Job<Scalar<T>>& job, int sign, Lanes<T> parts) {
  for (int slot = 0; slot < job.mixture.slots; ++slot) {
    const int base = job.tuning.slots[slot].base;
    for (int k = 0; base >= 0 && k < job.mixture.components; ++k) {
      const Lanes<T> slots = parts + (k * job.mixture.part_size() + 1);
      slots[slot] += T(sign) * slots[base];
    }
  }
}

template <class T>
MC_INLINE T order_key(const Job<Scalar<T>>& job, Lanes<T> part) {
  T key(0);
  for (int i = 0; i < job.mixture.part_size(); ++i) key += T(job.tuning.key[i]) * part[i];
  return key;
}

/// 0 if every group of exchangeable components is in order, and minus infinity if not. `keys` is scratch.
template <class T>
MC_INLINE T log_order_indicator(const Job<Scalar<T>>& job, Lanes<T> parts, Lanes<T> keys) {
  T indicator(0);
  for (int k = 0; k < static_cast<int>(job.tuning.previous.size); ++k) {
    keys[k] = order_key(job, parts + k * job.mixture.part_size());
    const int before = job.tuning.previous[k];
    if (before >= 0) indicator = select(keys[k] < keys[before], T(-infinity), indicator);
  }
  return indicator;
}

template <class T, class Condition>
MC_INLINE void swap_if(Condition condition, T& a, T& b) {
  const T first = a;
  a = select(condition, b, first);
  b = select(condition, first, b);
}

/// Insertion sort of each group, as a network of exchanges. `keys` is scratch.
template <class T>
MC_CALL void sort_parts(const Job<Scalar<T>>& job, Lanes<T> parts, Lanes<T> keys) {
  const int size = job.mixture.part_size();
  const Span<const int> previous = job.tuning.previous;
  for (int k = 0; k < static_cast<int>(previous.size); ++k) {
    keys[k] = order_key(job, parts + k * size);
    for (int high = k, low = previous[k]; low >= 0; high = low, low = previous[low]) {
      const auto inverted = keys[high] < keys[low];
      if (!any(inverted)) break;
      swap_if(inverted, keys[low], keys[high]);
      for (int i = 0; i < size; ++i) swap_if(inverted, parts[low * size + i], parts[high * size + i]);
    }
  }
}

/// Copies out the part of the component that each lane has chosen.
template <class T>
MC_CALL void take_part(const Mixture<Scalar<T>>& mixture, Lanes<T> parts, T chosen, Lanes<T> part) {
  const int size = mixture.part_size();
  if constexpr (Plain<T>) {
    copy(parts + static_cast<int>(chosen) * size, size, part);
  } else {
    for (int i = 0; i < size; ++i) {
      T value = parts[i];
      for (int k = 1; k < mixture.components; ++k) value = select(chosen == T(k), parts[k * size + i], value);
      part[i] = value;
    }
  }
}

/// Writes back the weight, unless it is known, and the movable slots.
template <class T>
MC_CALL void put_part(const Job<Scalar<T>>& job, Lanes<T> part, T chosen, Lanes<T> parts) {
  const int size = job.mixture.part_size();
  for (int i = 0; i < size; ++i) {
    if (i == 0 ? job.mixture.log_ratios == 0 : !job.tuning.slots[i - 1].movable) continue;
    if constexpr (Plain<T>) {
      parts[static_cast<int>(chosen) * size + i] = part[i];
    } else {
      for (int k = 0; k < job.mixture.components; ++k) {
        parts[k * size + i] = select(chosen == T(k), part[i], parts[k * size + i]);
      }
    }
  }
}

}  // namespace manychain::kernels
