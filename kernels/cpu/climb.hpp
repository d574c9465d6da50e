// EM with one start in each lane. The E-step uses the family's density; the M-step matches moments, which is exact for
// normal and Poisson mixtures and near enough for a start otherwise.
#pragma once

#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/place.hpp"
#include "kernels/parts.hpp"

namespace manychain::kernels {
inline namespace MANYCHAIN_ISA {

/// The chain's memory, and after it each component's moments, their running sums, and its terms over one block.
template <class S>
struct Climber : Chain<Pack<S>> {
  int moment_size;
  Lanes<Pack<S>> moments, sums, terms;

  Climber(const Job<S>& of, Lanes<Pack<S>> memory)
      : Chain<Pack<S>>(of, memory), moment_size(1 + 2 * of.mixture.columns) {
    const int all = of.mixture.components * moment_size;
    if (memory.first != nullptr) {
      moments = memory + this->size;
      sums = moments + all;
      terms = sums + all;
    }
    this->size += 2 * all + of.mixture.components * block_rows;
  }
};

template <class S>
MC_CALL void prepare_climber(Climber<S>& climber) {
  const Mixture<S>& mixture = climber.job.mixture;
  expand(mixture, climber.state, climber.parts);
  Families::visit(mixture.family, [&]<class Family>(Family) MC_LAMBDA {
    prepare_constants<Family>(mixture, climber.parts, climber.constants);
  });
}

/// Fills `climber.terms`, [component][row].
template <class S>
MC_CALL void block_terms(Climber<S>& climber, const S* block) {
  const Mixture<S>& mixture = climber.job.mixture;
  Families::visit(mixture.family, [&]<class Family>(Family) MC_LAMBDA {
    for (int k = 0; k < mixture.components; ++k) {
      Pack<S> terms[block_rows];
      component_terms<Family>(climber.constants + k * mixture.constants, mixture.columns, block, terms);
      MC_UNROLL
      for (int r = 0; r < block_rows; ++r) climber.terms[k * block_rows + r] = terms[r];
    }
  });
}

/// Sets the state from the moments. A parameter that components share takes their weighted mean.
template <class S>
MC_CALL void state_from_moments(Climber<S>& climber) {
  using T = Pack<S>;
  const Mixture<S>& mixture = climber.job.mixture;
  const Lanes<T> weight_of = climber.candidate;
  for (int i = 0; i < mixture.dimension; ++i) climber.state[i] = weight_of[i] = T(0);
  const T last_weight = climber.moments[mixture.log_ratios * climber.moment_size];
  for (int k = 0; k < mixture.components; ++k) {
    const Lanes<T> moment = climber.moments + k * climber.moment_size;
    if (k < mixture.log_ratios) climber.state[k] = log(moment[0] / last_weight);
    Families::visit(mixture.family, [&]<class Family>(Family) MC_LAMBDA {
      for (int c = 0; c < mixture.columns; ++c) {
        Family::from_moments(moment[1 + 2 * c], moment[2 + 2 * c], climber.held + c * Family::slots);
      }
    });
    for (int slot = 0; slot < mixture.slots; ++slot) {
      const int source = mixture.source[k * mixture.slots + slot];
      if (source < 0) continue;
      climber.state[source] += moment[0] * climber.held[slot];
      weight_of[source] += moment[0];
    }
  }
  for (int i = mixture.log_ratios; i < mixture.dimension; ++i) {
    const Prior<S>& prior = mixture.priors[i - mixture.log_ratios];
    const S margin = S(0.02) * kernels::min(prior.upper - prior.lower, S(1));
    climber.state[i] = min(max(climber.state[i] / weight_of[i], T(prior.lower + margin)), T(prior.upper - margin));
  }
}

/// Gathers each component's count, and its sums of deviations and their squares about its last mean. Returns the log2
/// likelihood.
template <class S>
MC_CALL Pack<S> expect(Climber<S>& climber, const LanePlace<S>& place) {
  using T = Pack<S>;
  const Job<S>& job = climber.job;
  const int components = job.mixture.components;
  const int column_stride = (job.rows.features - (job.rows.weighted ? 1 : 0)) / job.mixture.columns * block_rows;
  for (int i = 0; i < components * climber.moment_size; ++i) climber.sums[i] = T(0);
  T log2_total(0);
  place.for_each_block(job.rows, [&](const S* block, int count) MC_LAMBDA {
    block_terms(climber, block);
    T share[block_rows];
    for (int r = 0; r < block_rows; ++r) {
      const Lanes<T> term = climber.terms + r;
      T top = term[0];
      for (int k = 1; k < components; ++k) top = max(top, term[k * block_rows]);
      T total(0);
      for (int k = 0; k < components; ++k) total += term[k * block_rows] = exp2_rough(term[k * block_rows] - top, 1);
      const T weight(r >= count ? S(0) : job.rows.weighted ? block[(job.rows.features - 1) * block_rows + r] : S(1));
      share[r] = weight / total;
      log2_total += weight * (top + log2_ordinary(total));
    }
    for (int k = 0; k < components; ++k) {
      const Lanes<T> sum = climber.sums + k * climber.moment_size;
      for (int c = 0; c < job.mixture.columns; ++c) {
        const T mean = climber.moments[k * climber.moment_size + 1 + 2 * c];
        T powers[3] = {T(0), T(0), T(0)};
        MC_UNROLL
        for (int r = 0; r < block_rows; ++r) {
          const T held = climber.terms[k * block_rows + r] * share[r];
          const T deviation = T(block[c * column_stride + r]) - mean;
          powers[0] += held;
          powers[1] += held * deviation;
          powers[2] += held * deviation * deviation;
        }
        if (c == 0) sum[0] += powers[0];
        sum[1 + 2 * c] += powers[1];
        sum[2 + 2 * c] += powers[2];
      }
    }
  });
  return log2_total;
}

/// A trace of the old moments stays, so that a component which holds nothing keeps its place.
template <class S>
MC_INLINE void maximise(Climber<S>& climber, const double* ridge) {
  using T = Pack<S>;
  const Mixture<S>& mixture = climber.job.mixture;
  const T trace(1e-3);
  for (int k = 0; k < mixture.components; ++k) {
    const Lanes<T> moment = climber.moments + k * climber.moment_size;
    const Lanes<T> sum = climber.sums + k * climber.moment_size;
    const T count = sum[0] + trace;
    moment[0] = (sum[0] + T(mixture.concentration[k])) / T(climber.job.rows.observations);
    for (int c = 0; c < mixture.columns; ++c) {
      const T shift = sum[1 + 2 * c] / count;
      const T squares = max(sum[2 + 2 * c] - sum[1 + 2 * c] * shift, T(0)) + trace * moment[2 + 2 * c];
      moment[1 + 2 * c] += shift;
      moment[2 + 2 * c] = squares / count + T(ridge[c]) / (count + T(2));
    }
  }
}

template <class S>
void climb_pack(const Job<S>& job, const ClimbView& starts, int first_chain, void* memory) {
  using T = Pack<S>;
  const LanePlace<S> place(job, first_chain, memory);
  Climber<S> climber(job, place.memory);
  const std::ptrdiff_t count = job.chains.count;
  const int all = job.mixture.components * climber.moment_size;
  for (int i = 0; i < all; ++i) climber.moments[i] = place.load(starts.moments + i * count);
  state_from_moments(climber);
  T reached(-infinity);
  for (int iteration = 0; iteration < starts.iterations; ++iteration) {
    prepare_climber(climber);
    const T before = reached;
    reached = expect(climber, place);
    maximise(climber, starts.ridge);
    state_from_moments(climber);
    if (!any(abs(reached - before) > T(0.003) + T(1e-6) * abs(reached))) break;
  }
  for (int i = 0; i < all; ++i) place.store(starts.moments + i * count, climber.moments[i]);
  for (int i = 0; i < job.mixture.dimension; ++i) place.store(job.chains.states.data + i * count, climber.state[i]);
}

template <class S>
void terms_of_pack(const Job<S>& job, double* terms, int first_chain, void* memory) {
  const LanePlace<S> place(job, first_chain, memory);
  Climber<S> climber(job, place.memory);
  const std::ptrdiff_t count = job.chains.count;
  for (int i = 0; i < job.mixture.dimension; ++i) climber.state[i] = place.load(job.chains.states.data + i * count);
  prepare_climber(climber);
  place.for_each_block(job.rows, [&](const S* block, int rows) MC_LAMBDA {
    block_terms(climber, block);
    for (int r = 0; r < rows; ++r) {
      for (int k = 0; k < job.mixture.components; ++k, terms += count) {
        place.store(terms, climber.terms[k * block_rows + r]);
      }
    }
  });
}

}  // namespace MANYCHAIN_ISA
}  // namespace manychain::kernels
