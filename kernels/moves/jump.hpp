// Moves that use the mixture of t distributions which burn-in fitted to the pooled chains.
#pragma once

#include "kernels/chain.hpp"

namespace manychain::kernels {

/// Squared Mahalanobis distances from `Count` members, side by side to hide the latency of each sum.
template <int Count, class T>
MC_INLINE void member_distances(const Scalar<T>* whitening, int stride, int dimension, Lanes<T> point, Lanes<T> out) {
  T distance[Count];
  MC_UNROLL
  for (T& one : distance) one = T(0);
  for (int i = 0; i < dimension; ++i) {
    T z[Count];
    MC_UNROLL
    for (int m = 0; m < Count; ++m) z[m] = T(whitening[m * stride]);
    for (int j = 0; j <= i; ++j) {
      const T x = point[j];
      MC_UNROLL
      for (int m = 0; m < Count; ++m) z[m] += T(whitening[m * stride + 1 + j]) * x;
    }
    whitening += i + 2;
    MC_UNROLL
    for (int m = 0; m < Count; ++m) distance[m] += z[m] * z[m];
  }
  MC_UNROLL
  for (int m = 0; m < Count; ++m) out[m] = distance[m];
}

/// The proposal's log density. Leaves each member's share of it in `chain.spare`, and its distance in
/// `chain.distances`.
template <class T>
MC_CALL T log_proposal(Chain<T>& chain, Lanes<T> point) {
  const Proposal<Scalar<T>>& proposal = chain.job.tuning.proposal;
  const int dimension = chain.job.mixture.dimension;
  const int stride = 1 + dimension * (dimension + 3) / 2;
  const Scalar<T>* whitening = proposal.whitening.data;
  int m = 0;
  for (; m + 4 <= proposal.size; m += 4) {
    member_distances<4>(whitening + m * stride + 1, stride, dimension, point, chain.distances + m);
  }
  for (; m < proposal.size; ++m) {
    member_distances<1>(whitening + m * stride + 1, stride, dimension, point, chain.distances + m);
  }
  const T power(Scalar<T>(-0.5) * static_cast<Scalar<T>>(proposal.degrees + dimension));
  const T per_degree(Scalar<T>(1) / static_cast<Scalar<T>>(proposal.degrees));
  T top(-infinity);
  for (m = 0; m < proposal.size; ++m) {
    chain.spare[m] = T(whitening[m * stride]) + power * log2_ordinary(T(1) + chain.distances[m] * per_degree);
    top = max(top, chain.spare[m]);
  }
  T total(0);
  for (m = 0; m < proposal.size; ++m) total += chain.spare[m] = exp2_negative(chain.spare[m] - top);
  const T inverse = T(1) / total;
  for (m = 0; m < proposal.size; ++m) chain.spare[m] *= inverse;
  return (top + log2_ordinary(total)) * T(ln2);
}

/// candidate = mean + keep (state - mean) + spread L z, with each lane's own member.
template <class T>
MC_CALL void draw_from_member(Chain<T>& chain, T member, Scalar<T> keep, T spread) {
  const int dimension = chain.job.mixture.dimension;
  gaussians(chain.random, dimension, chain.noise);
  const Scalar<T>* table = chain.job.tuning.proposal.colouring.data;
  for (int i = 0; i < dimension; ++i) {
    T centre = lookup(table, member);
    table += lookup_size;
    if (keep != 0) centre += T(keep) * (chain.state[i] - centre);
    T step(0);
    for (int j = 0; j <= i; ++j, table += lookup_size) step += lookup(table, member) * chain.noise[j];
    chain.candidate[i] = centre + spread * step;
  }
}

/// An independent draw from the proposal. The step takes its density into the correction.
template <class T>
MC_CALL void jump(Chain<T>& chain) {
  const Proposal<Scalar<T>>& proposal = chain.job.tuning.proposal;
  const T spread = sqrt(T(proposal.degrees) / chi_squared(chain.random, proposal.degrees));
  const T u = uniform(chain.random);
  T member(0);
  for (int m = 0; m + 1 < proposal.size; ++m) member += select(u > T(proposal.cumulative[m]), T(1), T(0));
  draw_from_member(chain, member, 0, spread);
}

/// A Crank-Nicolson step that keeps a normal with one member's mean and scale invariant, the member drawn by its share
/// of the density here. It is a random walk with the local covariance that stays bold in many dimensions.
/// Sets the proposal's log density at the state and at the candidate.
template <class T>
MC_CALL T glide(Chain<T>& chain, T& at_state, T& at_candidate) {
  const Tuning<Scalar<T>>& tuning = chain.job.tuning;
  at_state = log_proposal(chain, chain.state);
  T left = uniform(chain.random);
  T member(0);
  for (int m = 0; m + 1 < tuning.proposal.size; ++m) {
    left -= chain.spare[m];
    member = select(left > T(0), T(m + 1), member);
  }
  const auto log_share_over_normal = [&]() MC_LAMBDA {
    T share = chain.spare[0];
    T distance = chain.distances[0];
    for (int m = 1; m < tuning.proposal.size; ++m) {
      share = select(member == T(m), chain.spare[m], share);
      distance = select(member == T(m), chain.distances[m], distance);
    }
    return log(share) + T(0.5) * distance;
  };
  const T before = log_share_over_normal();
  draw_from_member(chain, member, sqrt(1 - tuning.glide * tuning.glide), T(tuning.glide));
  at_candidate = log_proposal(chain, chain.candidate);
  return log_share_over_normal() - before;
}

}  // namespace manychain::kernels
