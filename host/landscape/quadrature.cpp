// Integrals by the trapezoid rule after a change of variable. For a smooth density, each halving of the step about
// squares the error.
#include <algorithm>
#include <numeric>

#include "host/landscape/marginal.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

struct Rule {
  ArrayXd nodes, log_weights;
};

/// The variable t(u) = sum of asinh((u - centre) / width) + log(u - low) - log(high - u). Even steps in t crowd around
/// every mode and toward a bound, and reach far into heavy tails.
class Ruler {
 public:
  Ruler(const Slice& slice, Index coordinate)
      : bounds_(slice.chart->bounds(slice.free[coordinate])), negligible_(slice.wanted_error / 1000) {
    for (const Member& shape : slice.shapes) {
      const Knot knot{shape.mean[coordinate], 1.5 * shape.factor.row(coordinate).norm()};
      const auto covers = [&](const Knot& other) {
        return std::hypot(other.width, knot.centre - other.centre) < 2.5 * knot.width;
      };
      if (std::ranges::none_of(knots_, covers)) knots_.push_back(knot);
    }
    const auto [lowest, highest] = std::ranges::minmax(knots_, {}, &Knot::centre);
    first = static_cast<int>(std::max(at(lowest.centre), -reach())) - 3;
    last = static_cast<int>(std::min(at(highest.centre), reach())) + 3;
  }

  /// With `fresh`, only the nodes that a rule of twice the step lacks.
  [[nodiscard]] Rule rule(int per_unit, bool fresh = false) const {
    const Index steps = static_cast<Index>(last - first) * per_unit;
    const Index count = fresh ? steps / 2 : steps + 1;
    Rule found{ArrayXd(count), ArrayXd(count)};
    for (Index i = 0; i < count; ++i) {
      const double u = found.nodes[i] = inverse(first + static_cast<double>(fresh ? 2 * i + 1 : i) / per_unit);
      double slope = 1 / std::abs(u - bounds_.low) + 1 / std::abs(bounds_.high - u);
      for (const Knot& knot : knots_) slope += 1 / std::hypot(knot.width, u - knot.centre);
      found.log_weights[i] = -std::log(slope * per_unit);
    }
    return found;
  }

  /// Widens the range at each end that still has a share of the mass, and returns whether it did.
  bool widen(const ArrayXd& shares) {
    const int before = last - first;
    if (shares[0] > negligible_ && first > -reach()) first -= 2 + before / 8;
    if (shares[before] > negligible_ && last < reach()) last += 2 + before / 8;
    return last - first > before;
  }

  void trim(const ArrayXd& shares) {
    const int origin = first;
    while (last - first > 4 && shares.segment(first - origin, 2).sum() < negligible_) ++first;
    while (last - first > 4 && shares.segment(last - origin - 1, 2).sum() < negligible_) --last;
  }

  int first = 0, last = 0;  ///< The range of t.

 private:
  struct Knot {
    double centre, width;
  };

  [[nodiscard]] double reach() const { return 50.0 * static_cast<double>(knots_.size() + 1); }

  [[nodiscard]] double at(double u) const {
    if (u <= bounds_.low || u >= bounds_.high) return u <= bounds_.low ? -kernels::infinity : kernels::infinity;
    double t = 0;
    for (const Knot& knot : knots_) t += std::asinh((u - knot.centre) / knot.width);
    if (std::isfinite(bounds_.low)) t += std::log((u - bounds_.low) / knots_[0].width);
    if (std::isfinite(bounds_.high)) t -= std::log((bounds_.high - u) / knots_[0].width);
    return t;
  }

  [[nodiscard]] double inverse(double t) const {
    const auto place = [&](double y) { return knots_[0].centre + knots_[0].width * std::sinh(y); };
    Range bracket{-64, 64};
    for (int halving = 0; halving < 60; ++halving) {
      const double middle = std::midpoint(bracket.low, bracket.high);
      (at(place(middle)) < t ? bracket.low : bracket.high) = middle;
    }
    return std::clamp(place(bracket.low), bounds_.low, bounds_.high);
  }

  Range bounds_;
  double negligible_;  ///< A share of the mass.
  std::vector<Knot> knots_;
};

/// The integral over the product of the rules, and each node's share of it.
struct Integral {
  double log_value = 0;
  std::vector<ArrayXd> shares;

  Integral(const Slice& slice, std::span<const Ruler> rulers, int per_unit) {
    std::vector<Rule> rules;
    for (const Ruler& ruler : rulers) rules.push_back(ruler.rule(per_unit));
    if (rules.size() == 2) rules.push_back({ArrayXd::Zero(1), ArrayXd::Zero(1)});
    const Index outer = rules[0].nodes.size();
    const Index middle = rules[1].nodes.size();
    const Index inner = rules[2].nodes.size();
    States plane(middle * inner, slice.others() + 2);
    ArrayXd log_weights(plane.rows());
    for (Index row = 0; row < plane.rows(); ++row) {
      plane(row, 1) = rules[1].nodes[row / inner];
      if (slice.others() > 0) plane(row, 2) = rules[2].nodes[row % inner];
      log_weights[row] = rules[1].log_weights[row / inner] + rules[2].log_weights[row % inner];
    }

    ArrayXd log_planes(outer);
    Eigen::MatrixXd by_middle = Eigen::MatrixXd::Zero(middle, outer);
    Eigen::MatrixXd by_inner = Eigen::MatrixXd::Zero(inner, outer);
    slice.in_runs(outer, 1, [&](Index i, Index /*count*/) {
      States points = plane;
      points.col(0).setConstant(rules[0].nodes[i]);
      ArrayXd terms = slice.log_density(points) + log_weights + rules[0].log_weights[i];
      log_planes[i] = log_sum_exp(terms);
      if (std::isinf(log_planes[i]) || per_unit > 1) return;
      terms = (terms - log_planes[i]).exp();
      const Eigen::Map<const Eigen::MatrixXd> table(terms.data(), inner, middle);
      by_middle.col(i) = table.colwise().sum();
      by_inner.col(i) = table.rowwise().sum();
    });
    log_value = log_sum_exp(log_planes);
    const Eigen::VectorXd planes = (log_planes - log_value).exp();
    shares = {planes, by_middle * planes, by_inner * planes};
  }
};

double nodes_in(std::span<const Ruler> rulers, int per_unit) {
  double count = 1;
  for (const Ruler& ruler : rulers) count *= (ruler.last - ruler.first) * per_unit + 1;
  return count;
}

/// The log of the whole integral, and its error.
std::pair<double, double> normalise(const Slice& slice, std::vector<Ruler>& rulers) {
  Integral coarse(slice, rulers, 1);
  for (;;) {
    bool wider = false;
    for (std::size_t i = 0; i < rulers.size(); ++i) wider = rulers[i].widen(coarse.shares[i]) || wider;
    if (!wider) break;
    coarse = Integral(slice, rulers, 1);
  }
  double beyond = 0;
  for (std::size_t i = 0; i < rulers.size(); ++i) {
    beyond += coarse.shares[i][0] + coarse.shares[i].tail(1)[0];
    rulers[i].trim(coarse.shares[i]);
  }

  double log_value = coarse.log_value;
  double change = 0;
  double error = 1;
  for (int per_unit = 2; error > slice.wanted_error && per_unit <= 256; per_unit *= 2) {
    if (per_unit > 2 && nodes_in(rulers, per_unit) > 8 * slice.affordable()) break;
    const double finer = Integral(slice, rulers, per_unit).log_value;
    const double earlier = std::exchange(change, std::abs(finer - log_value));
    error = change < earlier ? change * change / earlier : change;
    log_value = finer;
  }
  return {log_value, error + beyond};
}

/// At each of the chosen sites, the log of the rule's sum over the other coordinate.
ArrayXd line_sums(const Slice& slice, const Sites& sites, std::span<const Index> chosen, const Rule& rule) {
  const Index size = rule.nodes.size();
  ArrayXd sums(std::ssize(chosen));
  slice.in_runs(sums.size(), 1 + 4096 / size, [&](Index first, Index count) {
    States points(count * size, slice.others() + 2);
    for (Index i = 0; i < count; ++i) {
      points.block(i * size, 0, size, 2).rowwise() = sites.coordinates.row(chosen[first + i]);
      if (slice.others() > 0) points.col(2).segment(i * size, size) = rule.nodes;
    }
    const ArrayXd density = slice.log_density(points);
    for (Index i = 0; i < count; ++i) {
      sums[first + i] =
          log_sum_exp(density.segment(i * size, size) + rule.log_weights) + sites.log_jacobian[chosen[first + i]];
    }
  });
  return sums;
}

}  // namespace

SiteDensities by_quadrature(const Slice& slice, const Sites& sites) {
  std::vector<Ruler> rulers;
  for (Index i = 0; i < slice.others() + 2; ++i) rulers.emplace_back(slice, i);
  const auto [log_normaliser, error] = normalise(slice, rulers);

  std::vector<Index> open(sites.coordinates.rows());
  std::iota(open.begin(), open.end(), 0);
  Ruler& other = rulers.back();
  other.first -= 3;  // a site in the tails may want other values than the bulk does
  other.last += 3;
  const Rule coarse = slice.others() > 0 ? other.rule(2) : Rule{ArrayXd::Zero(1), ArrayXd::Zero(1)};
  SiteDensities marginal{line_sums(slice, sites, open, coarse), ArrayXd::Zero(std::ssize(open)), error};
  for (int per_unit = 4; slice.others() > 0 && !open.empty() && per_unit <= 128; per_unit *= 2) {
    const Rule rule = other.rule(per_unit, true);
    if (per_unit > 4 && static_cast<double>(std::ssize(open) * rule.nodes.size()) > 8 * slice.affordable()) break;
    const ArrayXd added = line_sums(slice, sites, open, rule);
    for (Index i = 0; i < added.size(); ++i) {
      double& value = marginal.log_density[open[i]];
      const double finer = log_sum_exp(Eigen::Array2d(value - kernels::ln2, added[i]));
      marginal.error[open[i]] = std::isinf(finer) ? 0 : std::abs(std::expm1(value - finer));
      value = finer;
    }
    const double faint = marginal.log_density.maxCoeff() - 100;
    std::erase_if(
        open, [&](Index at) { return marginal.error[at] < slice.wanted_error || marginal.log_density[at] < faint; });
  }
  marginal.log_density -= log_normaliser;
  return marginal;
}

}  // namespace manychain
