// A density at each point of a grid.
#include "host/landscape/surface.hpp"

#include <algorithm>
#include <numeric>

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

/// The density on an edge of the support is its limit, judged from two points e^-depth inside.
constexpr double near_depth = 24;
constexpr double nearer_depth = 30;

double trapezoid_weight(const GridAxis& axis, std::size_t i) {
  return (axis.values[std::min(i + 1, axis.values.size() - 1)] - axis.values[std::max<std::size_t>(i, 1) - 1]) / 2;
}

}  // namespace

double fill_surface(const Slice& slice, const GridAxis& x, const GridAxis& y, std::uint64_t key, Surface& surface) {
  struct Cell {
    std::size_t place;
    Index site;
    bool on_edge;  // the site before its own is then the one further inside
  };
  const std::size_t width = x.values.size();
  surface.density.assign(width * y.values.size(), 0);
  std::vector<Cell> cells;
  std::vector<Chart::Placed> placed;
  for (std::size_t at = 0; at < surface.density.size(); ++at) {
    const std::array values = {x.values[at % width], y.values[at / width]};
    Chart::Placed site = slice.chart->place(values, nearer_depth);
    if (site.outside) continue;
    if (site.on_edge) placed.push_back(slice.chart->place(values, near_depth));
    cells.push_back({at, std::ssize(placed), site.on_edge});
    placed.push_back(std::move(site));
  }
  Sites sites{States(std::ssize(placed), 2), ArrayXd(std::ssize(placed))};
  for (Index i = 0; i < sites.coordinates.rows(); ++i) {
    sites.coordinates.row(i) = placed[i].coordinates;
    sites.log_jacobian[i] = placed[i].log_jacobian;
  }

  const SiteDensities marginal = slice.others() <= 1 ? by_quadrature(slice, sites) : by_sampling(slice, sites, key);
  const double level = slice.others() <= 1 ? 2e-4 : 0.04;  // a power that the method cannot tell from 0
  surface.mass_in_window = 0;
  double peak = std::numeric_limits<double>::min();
  double error = 0;
  for (const auto& [place, site, on_edge] : cells) {
    // Near an edge the density goes as the distance to some power.
    const double power =
        on_edge ? (marginal.log_density[site - 1] - marginal.log_density[site]) / (nearer_depth - near_depth) : 0;
    const double density = power < -level ? unknown : power > level ? 0 : std::exp(marginal.log_density[site]);
    surface.density[place] = density;
    if (std::isnan(density)) continue;
    surface.mass_in_window += density * trapezoid_weight(x, place % width) * trapezoid_weight(y, place / width);
    peak = std::max(peak, density);
    error = std::max(error, density * marginal.error[site]);
  }
  return std::hypot(error / peak, marginal.shared_error);
}

bool count_draws(const Fit& fit, const Chart& chart, Landscape& result) {
  const auto nearest = [](const GridAxis& grid, double value) {
    const double along = (value - grid.values[0]) / (grid.values.back() - grid.values[0]);
    return along >= 0 && along <= 1 ? std::lround(along * static_cast<double>(grid.values.size() - 1)) : -1;
  };
  const auto width = std::ssize(result.x.values);
  const std::vector<std::vector<int>> ways = chart.mirrors();
  const auto draws = static_cast<double>(fit.draws.chains * fit.draws.draws);
  double ess = draws;
  std::vector<double> counts(result.posterior.density.size());
  for (const std::vector<int>& way : ways) {
    const std::array names = {chart.quantity_on(0, way), chart.quantity_on(1, way)};
    ess = std::min({ess, fit.parameters[names[0]].ess, fit.parameters[names[1]].ess});
    for (std::size_t draw = 0; draw < fit.draws.draws; ++draw) {
      for (std::size_t chain = 0; chain < fit.draws.chains; ++chain) {
        const auto x = nearest(result.x, fit.draws.row(draw, names[0])[chain]);
        const auto y = nearest(result.y, fit.draws.row(draw, names[1])[chain]);
        if (x >= 0 && y >= 0) ++counts[y * width + x];
      }
    }
  }
  const double error = std::sqrt(draws / ess / std::ranges::max(counts));
  if (error > result.error) return false;
  const double total = draws * static_cast<double>(ways.size());
  for (Index at = 0; at < std::ssize(counts); ++at) {
    const double area = trapezoid_weight(result.x, at % width) * trapezoid_weight(result.y, at / width);
    result.posterior.density[at] = counts[at] / total / area;
  }
  result.posterior.mass_in_window = std::reduce(counts.begin(), counts.end()) / total;
  result.error = error;
  return true;
}

}  // namespace manychain
