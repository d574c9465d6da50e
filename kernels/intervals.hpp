// The likelihood of rows that are known only to lie in an interval, and of the window of a truncated mixture.
#pragma once

#include "kernels/chain.hpp"
#include "kernels/terms.hpp"

namespace manychain::kernels {

/// Gauss and Legendre's rule on the three nodes, for terms that differ little. With `roughness` as in `family_mass`,
/// its relative error is about roughness^3 / 1e6.
template <class T>
MC_INLINE Scaled<T> narrow_mass(const T (&terms)[3], Scalar<T> log2_width) {
  const T sides = exp2_negative(terms[0] - terms[1]) + exp2_negative(terms[2] - terms[1]);
  return {terms[1] + T(log2_width), T(5. / 18) * sides + T(8. / 18)};
}

/// F(upper) - F(lower), from tails that are negated where they are upper ones.
template <class T>
MC_INLINE Scaled<T> mass_between(Scaled<T> lower, Scaled<T> upper) {
  const auto straddles = lower.factor > T(0) && upper.factor < T(0);
  const T top = select(straddles, T(0), max(max(lower.power, upper.power), T(is_single<T> ? -1e35 : -1e300)));
  const T from = lower.factor * exp2(lower.power - top);
  const T to = upper.factor * exp2(upper.power - top);
  const T rounding = T(epsilon<T>) * (abs(from) + abs(to)) + T(1e-30);
  const T mass = to - from + select(straddles, T(1), T(0));
  return {top, select(mass < rounding, rounding, mass)};
}

template <class Family, class T>
MC_INLINE Scaled<T> family_mass(Lanes<T> constant, T log2_weight, const Scalar<T>* block) {
  T held[Family::constants];
  MC_UNROLL
  for (int i = 0; i < Family::constants; ++i) held[i] = constant[1 + i];
  const T log2_peak = constant[0] - log2_weight;
  Scaled<T> narrow{T(0), T(1)};
  T roughness(infinity);
  const T smooth(is_single<T> ? 0.6 : 0.003);
  if constexpr (Family::axis != Axis::counts) {
    if (block[log2_width_place] > Scalar<T>(-infinity)) {
      T terms[3];
      MC_UNROLL
      for (int r = 0; r < 3; ++r) terms[r] = Family::add_log2_density(constant[0], held, block + r);
      roughness = square(terms[2] - terms[0]) + T(11) * abs((terms[0] - terms[1]) + (terms[2] - terms[1]));
      if (any(roughness < smooth)) narrow = narrow_mass(terms, block[log2_width_place]);
      if (!any(!(roughness < smooth))) return narrow;
    }
  }
  Scaled<T> ends[2] = {{T(-infinity), T(1)}, {T(-infinity), T(-1)}};
  MC_UNROLL
  for (int side = 0; side < 2; ++side) {
    const Scalar<T>* end = block + lower_end_place + side;
    if (abs(end[0]) < Scalar<T>(infinity)) {
      ends[side] = Family::tail(held, end, Family::add_log2_density(log2_peak, held, end));
    }
  }
  const Scaled<T> wide = mass_between(ends[0], ends[1]);
  return {select(roughness < smooth, narrow.power, wide.power + log2_weight),
          select(roughness < smooth, narrow.factor, wide.factor)};
}

/// One component's weight times the probability that it gives the interval in `block`.
template <class T>
MC_HEAVY Scaled<T> interval_mass(int family, Lanes<T> constant, T log_weight, const Scalar<T>* block) {
  Scaled<T> mass{T(0), T(1)};
  Families::visit(family, [&]<class Family>(Family) MC_LAMBDA {
    if constexpr (!Family::joint) mass = family_mass<Family>(constant, log_weight * T(log2e), block);
  });
  return mass;
}

/// log2 of the mixture's probability of the interval, for any terms.
template <class T>
MC_INLINE T careful_log2_mass(const Mixture<Scalar<T>>& mixture, const Chain<T>& chain, const Scalar<T>* block) {
  Scaled<T> sum{T(-infinity), T(0)};
  MC_NO_UNROLL
  for (int k = 0; k < mixture.components; ++k) {
    const Scaled<T> mass = interval_mass(mixture.family, chain.constants + k * mixture.constants,
                                         chain.parts[k * mixture.part_size()], block);
    const T ratio = exp2(-abs(mass.power - sum.power));
    sum.factor = select(mass.power > sum.power, sum.factor * ratio + mass.factor, mass.factor * ratio + sum.factor);
    sum.power = max(sum.power, mass.power);
  }
  return sum.power + log2(sum.factor);
}

/// The same probability from the tails themselves, with the weights in `chain.spare`; or 0 where they cancel, or lie
/// too far out. It serves most rows of the families whose tails cost no more than quadrature does.
template <class Family, class T>
MC_INLINE T plain_mass(const Mixture<Scalar<T>>& mixture, const Chain<T>& chain, const Scalar<T>* block) {
  T mass(0);
  T magnitude(0x1p-60);
  MC_NO_UNROLL
  for (int k = 0; k < mixture.components; ++k) {
    T held[Family::constants];
    MC_UNROLL
    for (int i = 0; i < Family::constants; ++i) held[i] = chain.constants[k * (1 + Family::constants) + 1 + i];
    T tails[2] = {T(0), T(0)};
    T above[2] = {T(0), T(1)};
    MC_UNROLL
    for (int side = 0; side < 2; ++side) {
      const Scalar<T>* end = block + lower_end_place + side;
      if (!(abs(end[0]) < Scalar<T>(infinity))) continue;
      const Scaled<T> tail = Family::tail(held, end, T(0));
      tails[side] = tail.factor * exp2_negative(tail.power);
      above[side] = select(tail.factor < T(0), T(1), T(0));
    }
    mass += chain.spare[k] * ((tails[1] - tails[0]) + (above[1] - above[0]));
    magnitude += chain.spare[k] * (abs(tails[0]) + abs(tails[1]));
  }
  return select(mass > T(0.03) * magnitude, mass, T(0));
}

/// Needs `chain.parts` and `chain.constants`.
template <class T, class Place>
MC_CALL T log2_interval_likelihood(const Job<Scalar<T>>& job, const Place& place, const Chain<T>& chain) {
  const Mixture<Scalar<T>>& mixture = job.mixture;
  for (int k = 0; k < mixture.components; ++k) chain.spare[k] = exp(chain.parts[k * mixture.part_size()]);
  CarefulSum<T> total;
  place.for_own_share(job.rows.interval_count, [&](std::int64_t index) MC_LAMBDA {
    const Scalar<T>* block = job.rows.interval(index);
    T mass(0);
    Families::visit(mixture.family, [&]<class Family>(Family) MC_LAMBDA {
      if constexpr (Family::closed_tails && !Family::joint) mass = plain_mass<Family>(mixture, chain, block);
    });
    T log2_mass = log2_ordinary(mass);
    if (any(mass == T(0))) log2_mass = select(mass == T(0), careful_log2_mass(mixture, chain, block), log2_mass);
    total.add(T(block[interval_weight_place]) * log2_mass);
  });
  return place.team_sum(total.value);
}

}  // namespace manychain::kernels
