// A mixture of ellipsoids fitted to the pooled chains.
#include "host/sampler/proposal.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numbers>
#include <stdexcept>

#include "host/model/law.hpp"
#include "host/support/parallel.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixXd inverse_of(const MatrixXd& factor) {
  return factor.triangularView<Eigen::Lower>().solve(MatrixXd::Identity(factor.rows(), factor.rows()));
}

/// Each state's squared Mahalanobis distance, a cache-sized run of states at a time.
ArrayXd squared_distances(const Member& member, const States& states) {
  constexpr Index run = 256;
  const MatrixXd inverse = inverse_of(member.factor).transpose();
  ArrayXd distances(states.rows());
  MatrixXd centred;
  MatrixXd white;
  for (Index first = 0; first < states.rows(); first += run) {
    const Index count = std::min(run, states.rows() - first);
    centred = states.middleRows(first, count).rowwise() - member.mean.transpose();
    white.noalias() = centred * inverse;
    distances.segment(first, count) = white.rowwise().squaredNorm();
  }
  return distances;
}

/// [state, member]: the share of each state that each member holds.
Eigen::ArrayXXf responsibilities(std::span<const Member> members, const States& states, int threads) {
  Eigen::ArrayXXf shares(states.rows(), std::ssize(members));
  if (members.size() == 1) return shares.setOnes();
  parallel_for(members.size(), threads, [&](std::size_t m, int /*worker*/) {
    const double height = std::log(members[m].weight) - members[m].log_determinant();
    shares.col(static_cast<Index>(m)) = (height - 0.5 * squared_distances(members[m], states).min(1e30)).cast<float>();
  });
  shares.colwise() -= shares.rowwise().maxCoeff().eval();
  shares = shares.max(-40.0F).exp();
  shares.colwise() /= shares.rowwise().sum().eval();
  return shares;
}

/// The states that a member holds a share of, less its mean, and those shares.
struct Held {
  MatrixXd deviations;
  VectorXd shares;

  Held(const Member& member, const States& states, const Eigen::Ref<const Eigen::ArrayXf>& all_shares) {
    std::vector<Index> rows;
    rows.reserve(states.rows());
    for (Index row = 0; row < states.rows(); ++row) {
      if (all_shares[row] > 0.01F) rows.push_back(row);
    }
    const Eigen::Map<const Eigen::Array<Index, Eigen::Dynamic, 1>> chosen(rows.data(), std::ssize(rows));
    deviations = states(chosen, Eigen::all).rowwise() - member.mean.transpose();
    shares = all_shares(chosen).cast<double>();
  }
};

/// The covariance is shrunk toward the member's earlier one, as if that came from `dimension + 2` more states.
void update(Member& member, const MatrixXd& earlier_factor, Held held, double states) {
  const double count = held.shares.sum();
  const auto dimension = static_cast<double>(member.mean.size());
  member.weight = count < dimension / 2 + 2 ? 0 : count / states;
  if (member.weight == 0) return;
  const VectorXd shift = held.deviations.transpose() * held.shares / count;
  held.deviations.array().colwise() *= held.shares.array().sqrt().eval();
  MatrixXd scatter = (dimension + 2) * earlier_factor * earlier_factor.transpose() - count * shift * shift.transpose();
  scatter.noalias() += held.deviations.transpose() * held.deviations;
  member.mean += shift;
  member.factor = cholesky(scatter / (count + dimension + 2));
}

/// Splits a member across the direction in which its states are most skewed, and returns the other half.
Member split(Member& member, const Held& held) {
  const MatrixXd white = held.deviations * inverse_of(member.factor).transpose();
  const VectorXd skew = white.transpose() * held.shares.cwiseProduct(white.rowwise().squaredNorm().cwiseMin(100));
  const VectorXd axis = member.factor * skew.normalized();
  const MatrixXd covariance = member.factor * member.factor.transpose();
  Member other{0.35 * member.weight, member.mean + 0.9 * axis, cholesky(covariance - 0.2 * axis * axis.transpose())};
  member = {0.65 * member.weight, member.mean - 0.5 * axis, cholesky(covariance - 0.55 * axis * axis.transpose())};
  return other;
}

}  // namespace

MatrixXd Member::whiten(const States& states) const {
  return (states.rowwise() - mean.transpose()) * inverse_of(factor).transpose();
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

void refit(std::vector<Member>& members, const States& states, std::size_t wanted, int iterations, int threads) {
  if (static_cast<double>(states.size() * states.cols()) * static_cast<double>(wanted) < 2e6) threads = 1;
  const auto count = static_cast<double>(states.rows());
  std::vector<Member> earlier = members;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Eigen::ArrayXXf shares = responsibilities(members, states, threads);
    const std::vector<Member> before = members;
    parallel_for(members.size(), threads, [&](std::size_t m, int /*worker*/) {
      update(members[m], earlier[m].factor, {members[m], states, shares.col(static_cast<Index>(m))}, count);
    });
    if (std::ranges::all_of(members, [](const Member& member) { return member.weight == 0; })) {
      members = before;
      return;
    }

    const std::size_t fitted = members.size();
    auto alive = static_cast<std::size_t>(std::ranges::count_if(members, [](const Member& m) { return m.weight > 0; }));
    std::vector<bool> parted(fitted);
    while (alive < wanted && 2 * iteration + 2 <= iterations) {
      std::size_t heaviest = 0;
      const auto weight = [&](std::size_t m) { return parted[m] ? 0 : members[m].weight; };
      for (std::size_t m = 1; m < fitted; ++m) heaviest = weight(m) > weight(heaviest) ? m : heaviest;
      if (weight(heaviest) * count < 10.0 * static_cast<double>(states.cols())) break;
      parted[heaviest] = true;
      members.push_back(
          split(members[heaviest], {members[heaviest], states, shares.col(static_cast<Index>(heaviest))}));
      earlier[heaviest] = members[heaviest];
      earlier.push_back(members.back());
      ++alive;
    }
    for (std::size_t m = members.size(); m-- > 0;) {
      if (members[m].weight > 0) continue;
      members.erase(members.begin() + static_cast<Index>(m));
      earlier.erase(earlier.begin() + static_cast<Index>(m));
    }
    if (fitted == 1 && members.size() == 1) return;
  }
}

Member pooled(std::span<const Member> members, bool between) {
  const Index dimension = members[0].mean.size();
  double total = 0;
  VectorXd mean = VectorXd::Zero(dimension);
  for (const Member& member : members) {
    total += member.weight;
    mean += member.weight * member.mean;
  }
  mean /= total;
  MatrixXd covariance = MatrixXd::Zero(dimension, dimension);
  for (const Member& member : members) {
    covariance += member.weight / total * member.factor * member.factor.transpose();
    if (between) covariance += member.weight / total * (member.mean - mean) * (member.mean - mean).transpose();
  }
  return {total, mean, cholesky(covariance)};
}

std::vector<int> nearest_members(std::span<const Member> members, const States& states) {
  constexpr double degrees = 8;
  const double power = (degrees + static_cast<double>(states.cols())) / 2;
  std::vector<int> nearest(states.rows());
  ArrayXd best = ArrayXd::Constant(states.rows(), -kernels::infinity);
  for (int m = 0; members.size() > 1 && m < std::ssize(members); ++m) {
    const ArrayXd density = std::log(members[m].weight) - members[m].log_determinant() -
                            power * (1 + squared_distances(members[m], states) / degrees).log();
    for (Index row = 0; row < states.rows(); ++row) nearest[row] = density[row] > best[row] ? m : nearest[row];
    best = best.max(density);
  }
  return nearest;
}

void set_proposal(Tuning& tuning, std::span<const Member> members) {
  const Index dimension = members[0].mean.size();
  // Heavy tails keep chains from sticking, but in many dimensions they put most draws at the wrong radius.
  tuning.degrees = 4 * static_cast<int>(std::max<Index>(3, dimension / 3));
  tuning.members = static_cast<int>(members.size());
  const double half = static_cast<double>(dimension) / 2;
  const double log_normaliser = log_gamma(tuning.degrees / 2.0 + half) - log_gamma(tuning.degrees / 2.0) -
                                half * std::log(tuning.degrees * std::numbers::pi);
  double total = 0;
  for (const Member& member : members) total += member.weight;
  tuning.cumulative.clear();
  tuning.whitening.clear();
  tuning.colouring.assign(dimension * (dimension + 3) / 2 * kernels::lookup_size, 0);
  for (std::size_t m = 0; m < members.size(); ++m) {
    const Member& member = members[m];
    tuning.cumulative.push_back((m == 0 ? 0 : tuning.cumulative.back()) + member.weight / total);
    tuning.whitening.push_back((std::log(member.weight / total) + log_normaliser - member.log_determinant()) *
                               kernels::log2e);
    const MatrixXd inverse = inverse_of(member.factor);
    const VectorXd offset = -inverse * member.mean;
    std::size_t entry = 0;
    for (Index i = 0; i < dimension; ++i) {
      for (Index j = -1; j <= i; ++j) {
        tuning.whitening.push_back(j < 0 ? offset[i] : inverse(i, j));
        tuning.colouring[entry++ * kernels::lookup_size + m] = j < 0 ? member.mean[i] : member.factor(i, j);
      }
    }
  }
}

void set_walk(Tuning& tuning, const MatrixXd& factor) {
  tuning.walk.clear();
  for (Index i = 0; i < factor.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) tuning.walk.push_back(factor(i, j));
  }
}

}  // namespace manychain
