// One ellipsoid in the space of states. The loops across states are most of what burn-in costs the host.
#include "host/sampler/member.hpp"

#include <Eigen/Cholesky>
#include <cstring>
#include <stdexcept>

#include "host/support/vectorised.hpp"

namespace manychain {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

using Eight [[gnu::vector_size(64), gnu::aligned(8), gnu::may_alias]] = double;
constexpr Index ways = 4;
constexpr Index run = 8 * ways;  // states that stay in registers together

/// `centred` is scratch for `run` states.
MANYCHAIN_VECTORISED void distances_of(const double* states, Index count, Index dimension, const double* mean,
                                       const double* inverse, double* centred, double* distances) {
  const auto* packs = reinterpret_cast<const Eight*>(centred);
  for (Index first = 0; first < count; first += run) {
    const Index size = std::min(run, count - first);
    for (Index i = 0; i < dimension; ++i) {
      const double centre = mean[i];
#pragma omp simd
      for (Index s = 0; s < size; ++s) centred[i * run + s] = states[i * count + first + s] - centre;
    }
    Eight sums[ways] = {};
    for (Index i = 0; i < dimension; ++i) {
      Eight z[ways] = {};
      for (Index j = 0; j <= i; ++j) {
        MC_UNROLL
        for (Index way = 0; way < ways; ++way) z[way] += inverse[j * dimension + i] * packs[j * ways + way];
      }
      MC_UNROLL
      for (Index way = 0; way < ways; ++way) sums[way] += z[way] * z[way];
    }
    std::memcpy(distances + first, sums, size * sizeof(double));
  }
}

MANYCHAIN_VECTORISED void gram_of(const double* tall, Index count, Index dimension, double* product) {
  for (Index i = 0; i < dimension; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
      for (Index s = 0; s < count; ++s) sum += tall[i * count + s] * tall[j * count + s];
      product[i * dimension + j] = product[j * dimension + i] = sum;
    }
  }
}

}  // namespace

MatrixXd Member::inverse_factor() const {
  const Index size = factor.rows();
  MatrixXd inverse = MatrixXd::Identity(size, size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = j; i < size; ++i) {
      inverse(i, j) /= factor(i, i);
      inverse.col(j).tail(size - i - 1) -= inverse(i, j) * factor.col(i).tail(size - i - 1);
    }
  }
  return inverse;
}

Eigen::ArrayXd Member::squared_distances(const States& states) const {
  Eigen::ArrayXd distances(states.rows());
  VectorXd centred = VectorXd::Zero(run * mean.size());
  distances_of(states.data(), states.rows(), mean.size(), mean.data(), inverse_factor().data(), centred.data(),
               distances.data());
  return distances;
}

Eigen::ArrayXf Member::log_densities(const States& states) const {
  const auto degrees = static_cast<float>(degrees_of_freedom(mean.size()));
  const Eigen::ArrayXf distances = squared_distances(states).min(1e30).cast<float>();
  return static_cast<float>(log_height()) -
         (degrees + static_cast<float>(mean.size())) / 2 * (1 + distances / degrees).log();
}

State Member::draw(HostRandom& random, double boldness) const {
  VectorXd noise(mean.size());
  for (double& value : noise) value = boldness * random.normal();
  const VectorXd point = mean + factor * noise;
  return {point.begin(), point.end()};
}

MatrixXd cholesky(MatrixXd covariance) {
  for (int power = -12; power < 6 && covariance.allFinite(); ++power) {
    const Eigen::LLT<MatrixXd> factorised(covariance);
    if (factorised.info() == Eigen::Success) return factorised.matrixL();
    covariance.diagonal() += std::pow(10.0, power) * covariance.diagonal().cwiseAbs().cwiseMax(1e-30);
  }
  throw std::runtime_error("the chains' covariance is not finite; a prior may be too wide for the parameter's range");
}

MatrixXd gram(const MatrixXd& tall) {
  MatrixXd product(tall.cols(), tall.cols());
  gram_of(tall.data(), tall.rows(), tall.cols(), product.data());
  return product;
}

double total_weight(std::span<const Member> members) {
  double total = 0;
  for (const Member& member : members) total += member.weight;
  return total;
}

Member pooled(std::span<const Member> members, bool between) {
  if (members.size() == 1) return members[0];
  const Index dimension = members[0].mean.size();
  const double total = total_weight(members);
  VectorXd mean = VectorXd::Zero(dimension);
  for (const Member& member : members) mean += member.weight / total * member.mean;
  MatrixXd covariance = MatrixXd::Zero(dimension, dimension);
  for (const Member& member : members) {
    covariance += member.weight / total * member.covariance();
    if (between) covariance += member.weight / total * (member.mean - mean) * (member.mean - mean).transpose();
  }
  return {total, mean, cholesky(covariance)};
}

std::vector<int> nearest_members(std::span<const Member> members, const States& states) {
  std::vector<int> nearest(states.rows());
  Eigen::ArrayXf best = Eigen::ArrayXf::Constant(states.rows(), -HUGE_VALF);
  for (int m = 0; members.size() > 1 && m < std::ssize(members); ++m) {
    const Eigen::ArrayXf density = members[m].log_densities(states);
    for (Index row = 0; row < states.rows(); ++row) nearest[row] = density[row] > best[row] ? m : nearest[row];
    best = best.max(density);
  }
  return nearest;
}

}  // namespace manychain
