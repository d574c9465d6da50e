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
MC_CALL T careful_log2_mass(const Mixture<Scalar<T>>& mixture, const Chain<T>& chain, const Scalar<T>* block) {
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

/// Intervals that are in flight together: a tail is one long chain of operations. A GPU has other threads to turn to.
template <class T>
inline constexpr int interval_tile = Plain<T> ? 1 : 8;

/// The mixture's distribution function at a point is `passed` + `tails`.
template <class T>
struct MixtureTails {
  T passed = T(0);     ///< The weight of the components whose upper tail this is.
  T tails = T(0);      ///< The sum of the weighted, signed tails.
  T magnitude = T(0);  ///< The same without signs.
};

/// Adds up a family with closed tails, at one end of each interval of a tile. The weights are in `chain.spare`.
template <class T>
MC_CALL void mixture_tails(const Chain<T>& chain, const Scalar<T>* const (&blocks)[interval_tile<T>], int place,
                           MixtureTails<T> (&sums)[interval_tile<T>]) {
  const Mixture<Scalar<T>>& mixture = chain.job.mixture;
  Families::visit(mixture.family, [&]<class Family>(Family) MC_LAMBDA {
    if constexpr (Family::closed_tails && !Family::joint) {
      MC_NO_UNROLL
      for (int k = 0; k < mixture.components; ++k) {
        T held[Family::constants];
        MC_UNROLL
        for (int i = 0; i < Family::constants; ++i) held[i] = chain.constants[k * (1 + Family::constants) + 1 + i];
        const T weight = chain.spare[k];
        Scaled<T> scaled[interval_tile<T>];
        MC_UNROLL
        for (int r = 0; r < interval_tile<T>; ++r) scaled[r] = Family::tail(held, blocks[r] + place, T(0));
        MC_UNROLL
        for (int r = 0; r < interval_tile<T>; ++r) {
          const T tail = (weight * scaled[r].factor) * exp2_negative(scaled[r].power);
          sums[r].passed += select(scaled[r].factor < T(0), weight, T(0));
          sums[r].tails += tail;
          sums[r].magnitude += abs(tail);
        }
      }
    }
  });
}

/// The probabilities of a tile's intervals from the tails themselves, or 0 where they cancel or lie too far out. Bins
/// and rounded values start where the last interval ended, so their lower ends are not computed again.
template <class T>
MC_INLINE void plain_masses(const Chain<T>& chain, T total_weight, const Scalar<T>* const (&blocks)[interval_tile<T>],
                            const Scalar<T>*& last_block, MixtureTails<T>& last, T (&masses)[interval_tile<T>]) {
  using S = Scalar<T>;
  const int second_input = chain.job.rows.features > (chain.job.rows.weighted ? 2 : 1) ? block_rows : 0;
  bool any_upper = false;
  bool any_lower = false;
  MC_UNROLL
  for (int r = 0; r < interval_tile<T>; ++r) {
    const S* lower = blocks[r] + lower_end_place;
    const S* before = (r == 0 ? last_block : blocks[r - 1]) + upper_end_place;
    const bool follows = lower[0] == before[0] && lower[second_input] == before[second_input];
    any_lower = any_lower || (lower[0] > S(-infinity) && !follows);
    any_upper = any_upper || blocks[r][upper_end_place] < S(infinity);
  }
  MixtureTails<T> lower[interval_tile<T>];
  MixtureTails<T> upper[interval_tile<T>];
  if (any_lower) mixture_tails(chain, blocks, lower_end_place, lower);
  if (any_upper) mixture_tails(chain, blocks, upper_end_place, upper);
  MC_UNROLL
  for (int r = 0; r < interval_tile<T>; ++r) {
    MixtureTails<T> from;
    if (blocks[r][lower_end_place] > S(-infinity)) from = any_lower ? lower[r] : last;
    last = blocks[r][upper_end_place] < S(infinity) ? upper[r] : MixtureTails<T>{total_weight};
    const T passed = last.passed - from.passed;
    const T mass = passed + (last.tails - from.tails);
    const T magnitude = from.magnitude + last.magnitude + select(passed > T(0), last.passed, T(0)) + T(0x1p-60);
    masses[r] = select(mass > T(0.03) * magnitude, mass, T(0));
  }
  last_block = blocks[interval_tile<T> - 1];
}

/// Needs `chain.parts` and `chain.constants`.
template <class T, class Place>
MC_CALL T log2_interval_likelihood(const Job<Scalar<T>>& job, const Place& place, const Chain<T>& chain) {
  constexpr int tile = interval_tile<T>;
  const Mixture<Scalar<T>>& mixture = job.mixture;
  const std::int64_t count = job.rows.interval_count;
  bool closed = false;
  Families::visit(mixture.family, [&]<class Family>(Family) MC_LAMBDA { closed = Family::closed_tails; });
  closed = closed && 4 * count > tile;  // a lone window would not repay a tile
  T total_weight(0);
  for (int k = 0; k < mixture.components; ++k)
    total_weight += chain.spare[k] = exp(chain.parts[k * mixture.part_size()]);

  CarefulSum<T> total;
  const Scalar<T>* last_block = nullptr;
  MixtureTails<T> last;
  place.for_own_share((count + tile - 1) / tile, [&](std::int64_t index) MC_LAMBDA {
    const std::int64_t first = index * tile;
    const Scalar<T>* blocks[tile];
    T masses[tile];
    MC_UNROLL
    for (int r = 0; r < tile; ++r) {
      blocks[r] = job.rows.interval(first + r < count ? first + r : count - 1);
      masses[r] = T(0);
    }
    if (last_block == nullptr) last_block = blocks[0];  // no interval starts at its own end
    if (closed) plain_masses(chain, total_weight, blocks, last_block, last, masses);
    T sum(0);
    MC_UNROLL
    for (int r = 0; r < tile; ++r) {
      if (first + r >= count) break;
      const auto failed = masses[r] == T(0);
      T log2_mass = log2_ordinary(masses[r]);
      if (any(failed)) log2_mass = select(failed, careful_log2_mass(mixture, chain, blocks[r]), log2_mass);
      sum += T(blocks[r][interval_weight_place]) * log2_mass;
    }
    total.add(sum);
  });
  return place.team_sum(total.value);
}

}  // namespace manychain::kernels
