// A slice's density, and its marginal by importance sampling: at each site, the other coordinates are drawn from t
// distributions that the shapes give conditional on the site.
#include "host/landscape/marginal.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "host/model/law.hpp"
#include "kernels/cpu/parallel.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

constexpr Index most_draws = 4096;  // at one site
constexpr std::size_t shapes_at_a_site = 12;

/// A standard multivariate t distribution.
struct Student {
  Index dimension;
  double degrees;

  [[nodiscard]] ArrayXd log_density(const ArrayXd& squared_lengths) const {
    const double half = static_cast<double>(dimension) / 2;
    return log_gamma(degrees / 2 + half) - log_gamma(degrees / 2) - half * std::log(degrees * std::numbers::pi) -
           (degrees / 2 + half) * (1 + squared_lengths / degrees).log();
  }

  /// In opposite pairs, which cancel the error of a centre that is off.
  [[nodiscard]] MatrixXd draw(Index count, HostRandom& random) const {
    MatrixXd rows(count, dimension);
    for (Index row = 0; row < count; row += 2) {
      const double radius = std::sqrt(degrees / 2 * std::exp(-random.log_gamma(degrees / 2)));
      for (Index i = 0; i < dimension; ++i) rows(row, i) = radius * random.normal();
      rows.row(row + 1) = -rows.row(row);
    }
    return rows;
  }
};

class Sampler {
 public:
  Sampler(const Slice& slice, HostRandom& random)
      : slice_(slice),
        others_{slice.others(), std::max(6.0, static_cast<double>(slice.others()))},
        noise_(others_.draw(3 * most_draws, random)),
        log_heights_(std::ssize(slice.shapes)) {
    const double total = total_weight(slice.shapes);
    for (Index m = 0; m < log_heights_.size(); ++m) {
      const Member& shape = slice.shapes[m];
      log_heights_[m] = std::log(shape.weight / total / (shape.factor(0, 0) * shape.factor(1, 1)));
      const Member inner{1, {}, shape.factor.bottomRightCorner(slice.others(), slice.others())};
      inverses_.emplace_back(inner.inverse_factor().transpose());
      log_volumes_.push_back(-inner.log_height());
    }
  }

  /// Draws from the shapes' mixture over the axes. Each site's `log_jacobian` is minus the log of that density.
  [[nodiscard]] Sites draw_sites(Index count, HostRandom& random) const {
    Sites sites{axes_.draw(count, random), ArrayXd(count)};
    const double stride = total_weight(slice_.shapes) / static_cast<double>(count);
    auto shape = slice_.shapes.begin();
    double left = shape->weight - stride / 2;
    for (Index i = 0; i < count; ++i, left -= stride) {
      while (left < 0 && shape + 1 != slice_.shapes.end()) left += (++shape)->weight;
      const Eigen::Vector2d site =
          shape->mean.head<2>() + shape->factor.topLeftCorner<2, 2>() * Eigen::Vector2d(sites.coordinates.row(i));
      sites.coordinates.row(i) = site;
      sites.log_jacobian[i] = -log_sum_exp(scores(site));
    }
    return sites;
  }

  /// The log of the integral over the other coordinates, and its relative error. Sites of one `stream` share their
  /// random numbers, which keeps the surface smooth.
  [[nodiscard]] std::pair<double, double> integrate(const Eigen::Vector2d& site, Index draws, Index stream) const {
    const std::vector<Part> parts = share_out(site, draws);
    const Index count = parts.back().first + parts.back().count;
    MatrixXd values(count, others_.dimension);
    for (const Part& part : parts) {
      const MatrixXd& factor = slice_.shapes[part.shape].factor;
      const Index start = 2 * ((stream * 37 + part.shape * 1531) % most_draws);
      auto rows = values.middleRows(part.first, part.count);
      rows.noalias() =
          noise_.middleRows(start, part.count) * factor.bottomRightCorner(rows.cols(), rows.cols()).transpose();
      rows.rowwise() += part.centre;
    }
    ArrayXd proposal = ArrayXd::Zero(count);  // over that of the first shape at its centre
    const double level = -log_volumes_[parts[0].shape];
    for (const Part& part : parts) {
      const MatrixXd centred = values.rowwise() - part.centre;
      const MatrixXd white = centred * inverses_[part.shape];
      const ArrayXd density = others_.log_density(white.rowwise().squaredNorm()) - log_volumes_[part.shape] - level;
      proposal += static_cast<double>(part.count) * density.exp();
    }
    States points(count, 2 + others_.dimension);
    points.leftCols(2).rowwise() = site.transpose();
    points.rightCols(others_.dimension) = values;
    return mean_of(slice_.log_density(points) - proposal.log() - level, false);
  }

  /// The log of the sum (or mean) of the terms' exponentials, and its relative error.
  static std::pair<double, double> mean_of(const ArrayXd& terms, bool divide) {
    const double log_sum = log_sum_exp(terms);
    if (std::isinf(log_sum)) return {log_sum, 0};
    const auto count = static_cast<double>(terms.size());
    const double error = std::sqrt(((terms - log_sum).exp() - 1 / count).square().sum());
    return {divide ? log_sum - std::log(count) : log_sum, error};
  }

 private:
  /// The draws that one shape gives at a site.
  struct Part {
    Index shape, first, count;
    Eigen::RowVectorXd centre;
  };

  static Eigen::Vector2d whitened(const Member& shape, const Eigen::Vector2d& site) {
    const double x = (site[0] - shape.mean[0]) / shape.factor(0, 0);
    return {x, (site[1] - shape.mean[1] - shape.factor(1, 0) * x) / shape.factor(1, 1)};
  }

  /// Each shape's part of the mixture's log density over the axes.
  [[nodiscard]] ArrayXd scores(const Eigen::Vector2d& site) const {
    ArrayXd lengths(log_heights_.size());
    for (Index m = 0; m < lengths.size(); ++m) lengths[m] = whitened(slice_.shapes[m], site).squaredNorm();
    return log_heights_ + axes_.log_density(lengths.min(1e300));
  }

  /// Among the likeliest shapes there, by the square roots of their densities so that the lesser ones are heard.
  [[nodiscard]] std::vector<Part> share_out(const Eigen::Vector2d& site, Index draws) const {
    const ArrayXd score = scores(site);
    std::vector<Index> best(score.size());
    std::iota(best.begin(), best.end(), 0);
    const std::size_t used = std::min(shapes_at_a_site, best.size());
    std::ranges::partial_sort(best, best.begin() + Index(used), std::greater(), [&](Index m) { return score[m]; });
    best.resize(used);
    const auto pull = [&](Index m) { return std::exp((score[m] - score[best[0]]) / 2); };
    double total = 0;
    for (const Index m : best) total += pull(m);
    std::vector<Part> parts;
    Index first = 0;
    for (const Index m : best) {
      const Index count = 2 * std::lround(static_cast<double>(draws) * pull(m) / total / 2);
      if (count == 0) break;
      const Member& shape = slice_.shapes[m];
      Eigen::Vector2d offset = whitened(shape, site);
      offset /= std::max(1.0, offset.norm() / 6);  // a shape says little of what lies far from it
      Eigen::RowVectorXd centre = shape.mean.tail(others_.dimension);
      for (Index i = 0; i < centre.size(); ++i) centre[i] += shape.factor.block<1, 2>(2 + i, 0).dot(offset);
      parts.push_back({m, std::exchange(first, first + count), count, std::move(centre)});
    }
    return parts;
  }

  const Slice& slice_;
  Student axes_{2, 6};
  Student others_;
  MatrixXd noise_;
  ArrayXd log_heights_;             ///< Of each shape over the axes.
  std::vector<MatrixXd> inverses_;  ///< That whiten a row of the other coordinates, given the axes.
  std::vector<double> log_volumes_;
};

void estimate(const Slice& slice, const Sampler& sampler, const Sites& sites, std::span<const Index> chosen,
              Index draws, bool smooth, SiteDensities& marginal) {
  marginal.log_density.resize(sites.coordinates.rows());
  marginal.error.resize(sites.coordinates.rows());
  slice.in_runs(std::ssize(chosen), 8, [&](Index first, Index count) {
    for (const Index at : chosen.subspan(first, count)) {
      const auto [value, error] = sampler.integrate(sites.coordinates.row(at), draws, smooth ? 0 : at);
      marginal.log_density[at] = value + sites.log_jacobian[at];
      marginal.error[at] = error;
    }
  });
}

}  // namespace

double log_sum_exp(const ArrayXd& values) {
  const double top = values.size() > 0 ? values.maxCoeff() : -kernels::infinity;
  return std::isinf(top) ? top : top + std::log((values - top).max(-700).exp().sum());
}

ArrayXd Slice::log_density(const States& points) const {
  States whole(points.rows(), base.size());
  whole.rowwise() = base;
  for (Index i = 0; i < points.cols(); ++i) whole.col(free[i]) = points.col(i);
  States states = chart->states(whole);
  ArrayXd lowest_gap = ArrayXd::Zero(points.rows());
  if (order.size() > 0) lowest_gap = MatrixXd(states * order).rowwise().minCoeff();
  const ArrayXd density = evaluate(target, std::move(states), 1).log_density();
  return (density < kernels::infinity && lowest_gap >= 0).select(density, -kernels::infinity);
}

double Slice::affordable() const { return 1.4e10 / (target.cost() + 600); }

void Slice::in_runs(Index total, Index size, const std::function<void(Index, Index)>& body) const {
  parallel_for((total + size - 1) / size, threads, [&](std::size_t run, int worker) {
    const Index first = static_cast<Index>(run) * size;
    if (worker == 0 && progress) progress("landscape", static_cast<double>(first) / static_cast<double>(total));
    body(first, std::min(size, total - first));
  });
}

SiteDensities by_sampling(const Slice& slice, const Sites& sites, std::uint64_t key) {
  HostRandom random(key, Purpose::forward);
  const Sampler sampler(slice, random);
  const auto shapes = static_cast<double>(std::min(shapes_at_a_site, slice.shapes.size()));
  const double proposing = 3e-9 * shapes * static_cast<double>(3 + slice.others());  // seconds for each draw
  const auto draws_for = [&](double seconds, std::size_t count) {
    const double affordable = seconds / (1 / slice.affordable() + proposing) / static_cast<double>(count + 1);
    return static_cast<Index>(std::clamp<double>(affordable, 64, most_draws - 2 * shapes_at_a_site));
  };

  const Sites spread = sampler.draw_sites(4096, random);
  std::vector<Index> chosen(spread.coordinates.rows());
  std::iota(chosen.begin(), chosen.end(), 0);
  SiteDensities ratios;
  estimate(slice, sampler, spread, chosen, draws_for(0.1, chosen.size()), false, ratios);
  const auto [log_normaliser, error] = Sampler::mean_of(ratios.log_density, true);

  // A few draws at every site show which ones deserve many.
  SiteDensities marginal{{}, {}, error};
  chosen.resize(sites.coordinates.rows());
  std::iota(chosen.begin(), chosen.end(), 0);
  estimate(slice, sampler, sites, chosen, 32, true, marginal);
  const double faint = chosen.empty() ? 0 : marginal.log_density.maxCoeff() - 10;
  std::erase_if(chosen, [&](Index at) { return marginal.log_density[at] < faint; });
  estimate(slice, sampler, sites, chosen, draws_for(1, chosen.size()), true, marginal);
  marginal.log_density -= log_normaliser;
  return marginal;
}

}  // namespace manychain
