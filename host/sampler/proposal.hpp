// A mixture of ellipsoids fitted to the pooled chains: the picture of the posterior that jumps draw from.
#pragma once

#include "host/sampler/runner.hpp"

namespace manychain {

struct Member {
  double weight = 1;
  Eigen::VectorXd mean;
  Eigen::MatrixXd factor;  ///< The lower Cholesky factor of its covariance.

  /// The rows of `states` in coordinates in which this member is standard.
  [[nodiscard]] Eigen::MatrixXd whiten(const States& states) const;
  [[nodiscard]] double log_determinant() const { return factor.diagonal().array().log().sum(); }
  /// A normal draw with the member's spread times `boldness`.
  [[nodiscard]] State draw(HostRandom& random, double boldness) const;
};

/// Adds to the diagonal until the matrix is positive definite.
Eigen::MatrixXd cholesky(Eigen::MatrixXd covariance);

/// Refits the members to the states by EM, dropping those that hold too few and splitting until there are `wanted`.
void refit(std::vector<Member>& members, const States& states, std::size_t wanted, int iterations, int threads);

/// The weighted mean of the members' covariances, plus that of their means if `between`.
Member pooled(std::span<const Member> members, bool between);

/// For each state, the member under which it is likeliest, were the members t distributions.
std::vector<int> nearest_members(std::span<const Member> members, const States& states);

/// Writes the members into the tuning as t distributions.
void set_proposal(Tuning& tuning, std::span<const Member> members);
void set_walk(Tuning& tuning, const Eigen::MatrixXd& factor);

}  // namespace manychain
