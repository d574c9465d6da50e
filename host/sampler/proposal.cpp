// A mixture of ellipsoids fitted to the pooled chains.
#include "host/sampler/proposal.hpp"

#include <algorithm>
#include <numbers>

#include "host/model/law.hpp"
#include "host/modes/polish.hpp"
#include "host/support/quantile.hpp"
#include "kernels/cpu/parallel.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// [state, member]: the share of each state that each member holds. Sets the mixture's log density.
ArrayXXf responsibilities(std::span<const Member> members, const States& states, int threads, ArrayXf& log_density) {
  ArrayXXf shares(states.rows(), std::ssize(members));
  parallel_for(members.size(), threads,
               [&](std::size_t m, int /*worker*/) { shares.col(Index(m)) = members[m].log_densities(states); });
  log_density = shares.col(0);
  if (members.size() == 1) return shares.setOnes();
  for (const auto& member : shares.colwise()) log_density = log_density.max(member);
  ArrayXf total = ArrayXf::Zero(states.rows());
  for (auto member : shares.colwise()) total += member = (member - log_density).max(-40.0F).exp();
  log_density += total.log();
  shares.colwise() *= total.inverse().eval();
  return shares;
}

/// The states that a member holds a share of, less its mean and times the square root of that share.
struct Held {
  MatrixXd scaled;
  VectorXd roots;
  double count = 0;  ///< Of states, whatever they weigh.

  Held() = default;
  Held(const Member& member, const States& states, const Eigen::Ref<const ArrayXf>& shares, const ArrayXf& weights) {
    Eigen::ArrayXi rows(states.rows());
    Index size = 0;
    for (int row = 0; row < states.rows(); ++row) {
      rows[size] = row;
      size += shares[row] > 0.01F ? 1 : 0;
    }
    count = shares.sum();
    roots = (shares * weights).sqrt().eval()(rows.head(size)).cast<double>();
    scaled.resize(size, states.cols());
    for (Index i = 0; i < states.cols(); ++i) {
      const double* values = states.col(i).data();
      for (Index at = 0; at < size; ++at) scaled(at, i) = (values[rows[at]] - member.mean[i]) * roots[at];
    }
  }
};

/// The covariance is shrunk toward `earlier`, as if that came from `dimension + 2` more states.
void update(Member& member, const MatrixXd& earlier, const Held& held) {
  member.weight = held.count < 0.5 ? 0 : held.roots.squaredNorm();
  if (member.weight == 0) return;
  const VectorXd shift = held.scaled.transpose() * held.roots / member.weight;
  const double trust = held.count / (held.count + static_cast<double>(shift.size()) + 2);
  member.mean += shift;
  member.factor =
      cholesky(trust * (gram(held.scaled) / member.weight - shift * shift.transpose()) + (1 - trust) * earlier);
}

/// Splits a member across the direction in which its states are most skewed, and returns the other half.
Member split(Member& member, const Held& held) {
  const Member centred{1, VectorXd::Zero(member.mean.size()), member.factor};
  const VectorXd weights = (centred.squared_distances(held.scaled) / held.roots.array()).min(100 * held.roots.array());
  const VectorXd skew = member.inverse_factor() * (held.scaled.transpose() * weights);
  const VectorXd axis = member.factor * skew.normalized();
  const MatrixXd covariance = member.covariance();
  Member other{0.35 * member.weight, member.mean + 0.9 * axis, cholesky(covariance - 0.2 * axis * axis.transpose())};
  member = {0.65 * member.weight, member.mean - 0.5 * axis, cholesky(covariance - 0.55 * axis * axis.transpose())};
  return other;
}

/// A member at this state: the nearest member's shape if that is near, and otherwise the state's own rough sds.
Member born_at(const Target& target, std::span<const Member> members, const State& state, double weight) {
  const States point = states_from({&state, 1});
  const Member& nearest = members[nearest_members(members, point)[0]];
  if (nearest.squared_distances(point)[0] < 20 + 3.0 * static_cast<double>(state.size())) {
    return {weight, as_vector(state), nearest.factor};
  }
  return {weight, as_vector(state), MatrixXd((1.5 * rough_state_sds(target, state)).asDiagonal())};
}

/// Adds members at the states where the posterior exceeds the proposal most. When there is no room, a new member
/// replaces one that nowhere holds most of a state.
double cover(const Target& target, std::vector<Member>& members, const Pool& pool, const ArrayXXf& shares,
             ArrayXf log_proposal, std::size_t most) {
  const ArrayXf log_posterior = (pool.log_density - pool.log_density.maxCoeff()).cast<float>();
  const ArrayXf ratios = log_posterior - log_proposal;
  const float typical = quantile_of(ratios, 0.5);
  const float bar = typical + std::max(3.0F, 4 * (quantile_of(ratios, 0.75) - typical) + 1.5F);
  ArrayXf use = shares.colwise().maxCoeff();
  const double weight = total_weight(members) * 2 / static_cast<double>(pool.states.rows());
  double worst = 0;
  for (int births = 0; births < 6; ++births) {
    Index row = 0;
    const float ratio = (log_posterior - log_proposal).maxCoeff(&row);
    Index spare = 0;
    if (!(ratio > bar) || (members.size() >= most && use.minCoeff(&spare) > 0.8F)) break;
    worst = std::max<double>(worst, ratio - typical);
    const Member born = born_at(target, members, state_at(pool.states, row), 4 * weight);
    log_proposal = log_proposal.max(born.log_densities(pool.states));
    log_proposal[row] = HUGE_VALF;
    if (members.size() < most) {
      members.push_back(born);
    } else {
      members[spare] = born;
      use[spare] = 1;
    }
  }
  return worst;
}

/// Keeps every state of a light member but only so many of a heavy one. The weights undo most of that, not all, so
/// that the proposal visits rare regions more often than their mass would.
std::pair<States, ArrayXf> thin_out(std::span<const Member> members, const States& states, double each) {
  const std::vector<int> nearest = nearest_members(members, states);
  std::vector<double> kept(members.size());
  for (const int member : nearest) kept[member] += 1;
  for (double& share : kept) share = std::min(each / share, 1.0);
  std::vector<float> weight_of(members.size());
  std::ranges::transform(kept, weight_of.begin(),
                         [](double share) { return static_cast<float>(std::pow(share, -0.8)); });
  std::vector<double> owed(members.size());
  Eigen::ArrayXi rows(states.rows());
  ArrayXf weights(states.rows());
  Index size = 0;
  for (int row = 0; row < states.rows(); ++row) {
    if ((owed[nearest[row]] += kept[nearest[row]]) < 1) continue;
    owed[nearest[row]] -= 1;
    rows[size] = row;
    weights[size++] = weight_of[nearest[row]];
  }
  return {states(rows.head(size), Eigen::all), weights.head(size)};
}

/// Splits the heaviest members, each once at most.
void grow(std::vector<Member>& members, std::span<const Held> held, std::size_t wanted) {
  const double fewest = 10.0 * static_cast<double>(members[0].mean.size());
  std::vector<double> weights;
  for (std::size_t m = 0; m < members.size(); ++m) weights.push_back(held[m].count < fewest ? 0 : members[m].weight);
  auto alive = std::ranges::count_if(members, [](const Member& member) { return member.weight > 0; });
  for (; alive < static_cast<Index>(wanted); ++alive) {
    const auto heaviest = std::ranges::max_element(weights) - weights.begin();
    if (std::exchange(weights[heaviest], 0) == 0) return;
    members.push_back(split(members[heaviest], held[heaviest]));
  }
}

}  // namespace

double refit(const Target& target, std::vector<Member>& members, const Pool& pool, const Refit& how) {
  const auto dimension = static_cast<double>(pool.states.cols());
  const int threads = static_cast<double>(pool.states.size() * std::ssize(members)) * dimension < 4e6 ? 1 : how.threads;
  ArrayXf log_proposal;
  double worst = 0;
  if (how.most > members.size() || members.size() > 1) {
    const ArrayXXf shares = responsibilities(members, pool.states, threads, log_proposal);
    worst = cover(target, members, pool, shares, log_proposal, how.most);
  }
  const double growth = std::max(1.0, static_cast<double>(how.wanted) / static_cast<double>(members.size()));
  States states;
  ArrayXf weights;
  std::tie(states, weights) = thin_out(members, pool.states, growth * dimension * (dimension + 80));

  std::vector<MatrixXd> earlier;
  for (int iteration = 0; iteration < how.iterations; ++iteration) {
    while (earlier.size() < members.size()) earlier.push_back(members[earlier.size()].covariance());
    const ArrayXXf shares = responsibilities(members, states, threads, log_proposal);
    const bool growing = members.size() < how.wanted && 2 * iteration + 2 <= how.iterations;
    std::vector<Held> held(members.size());
    parallel_for(members.size(), threads, [&](std::size_t m, int /*worker*/) {
      held[m] = Held(members[m], states, shares.col(Index(m)), weights);
      update(members[m], earlier[m], held[m]);
    });
    if (growing) grow(members, held, how.wanted);
    for (auto m = static_cast<Index>(earlier.size()); m-- > 0;) {
      if (members[m].weight > 0 || members.size() == 1) continue;
      members.erase(members.begin() + m);
      earlier.erase(earlier.begin() + m);
    }
    members[0].weight = std::max(members[0].weight, 1e-9);
    if (shares.cols() == 1 && members.size() == 1) break;
  }
  return worst;
}

void set_proposal(Tuning& tuning, std::span<const Member> members) {
  const Index dimension = members[0].mean.size();
  tuning.degrees = degrees_of_freedom(dimension);
  tuning.members = static_cast<int>(members.size());
  const double half = static_cast<double>(dimension) / 2;
  const double log_normaliser = log_gamma(tuning.degrees / 2.0 + half) - log_gamma(tuning.degrees / 2.0) -
                                half * std::log(tuning.degrees * std::numbers::pi);
  const double total = total_weight(members);
  tuning.cumulative.clear();
  tuning.whitening.clear();
  tuning.colouring.assign(dimension * (dimension + 3) / 2 * kernels::lookup_size, 0);
  for (std::size_t m = 0; m < members.size(); ++m) {
    const Member& member = members[m];
    tuning.cumulative.push_back((m == 0 ? 0 : tuning.cumulative.back()) + member.weight / total);
    tuning.whitening.push_back((member.log_height() - std::log(total) + log_normaliser) * kernels::log2e);
    const MatrixXd inverse = member.inverse_factor();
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
