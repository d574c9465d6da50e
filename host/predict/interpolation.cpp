// Straight lines between exact figures keep memberships summing to 1 and intervals in order.
#include "host/predict/interpolation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace manychain {
namespace {

/// The checked middle is kept, so the error left is about a quarter of these. Quantiles and shares of draws are rough
/// at the level of their Monte Carlo error, and a tighter limit would only chase that.
constexpr double mean_tolerance = 3e-4;
constexpr double rough_tolerance = 4e-3;
/// A step in the middle of a gap would pass for a straight line.
constexpr double largest_step = 0.05;
constexpr std::size_t first_gaps = 32;

double difference(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? kernels::infinity : std::abs(a - b);
}

/// The error of the means at the row `middle`, or infinity if the line does not serve.
double check(const Figures& figures, const Between& line, std::size_t middle, double log_peak) {
  const double* exact = figures.row(middle);
  const auto miss = [&](std::size_t index) { return difference(line.figure(figures, index), exact[index]); };
  const double log_density = exact[Figures::density];
  // The edge of a truncation's window lies between them.
  if (std::isfinite(figures.row(line.below)[0]) != std::isfinite(figures.row(line.above)[0])) return kernels::infinity;
  // Below a thousandth of the peak, few draws carry the density, and its own error grows faster than this allowance.
  const double highest = std::max({figures.row(line.below)[0], figures.row(line.above)[0], log_density});
  const double allowance = std::clamp(kernels::square((log_peak - highest) / 7), 1.0, 1e300);
  double error = miss(Figures::density) / allowance;
  for (std::size_t k = 0; k < figures.components; ++k) {
    const std::size_t mean = figures.membership(k);
    error = std::max(error, miss(mean));
    if (std::max({miss(mean + 1), miss(mean + 2), miss(figures.likeliest(k))}) > rough_tolerance ||
        difference(figures.row(line.below)[mean], figures.row(line.above)[mean]) > largest_step) {
      return kernels::infinity;
    }
  }
  for (std::size_t index = 1; index < figures.membership(0); ++index) {
    const auto share = [&](double log_value) { return std::exp(log_value - log_density); };
    if (difference(share(line.figure(figures, index)), share(exact[index])) > rough_tolerance * allowance)
      return kernels::infinity;
  }
  return error;
}

}  // namespace

Interpolation::Interpolation(std::span<const double> values, std::vector<std::size_t> seeds, const Figures& figures,
                             const std::function<void(std::span<const std::size_t>)>& add) {
  std::map<std::size_t, std::size_t> rows;  // by place among the values
  const auto make_exact = [&](std::span<const std::size_t> places) {
    for (const std::size_t place : places) rows.emplace(place, rows.size());
    add(places);
  };
  for (std::size_t i = 0; i <= first_gaps; ++i) seeds.push_back(i * (values.size() - 1) / first_gaps);
  std::ranges::sort(seeds);
  seeds.erase(std::unique(seeds.begin(), seeds.end()), seeds.end());
  make_exact(seeds);
  double log_peak = -kernels::infinity;
  for (std::size_t row = 0; row < seeds.size(); ++row)
    log_peak = std::max(log_peak, figures.row(row)[Figures::density]);

  using Gap = std::pair<std::size_t, std::size_t>;
  std::vector<Gap> gaps;
  for (std::size_t i = 1; i < seeds.size(); ++i) gaps.emplace_back(seeds[i - 1], seeds[i]);
  while (!gaps.empty()) {
    std::erase_if(gaps, [](const Gap& gap) { return gap.first + 1 == gap.second; });
    std::vector<std::size_t> middles;
    for (const auto& [low, high] : gaps) {
      const auto middle = std::ranges::lower_bound(values, std::midpoint(values[low], values[high])) - values.begin();
      middles.push_back(std::clamp<std::size_t>(middle, low + 1, high - 1));
    }
    make_exact(middles);
    std::vector<Gap> halves;
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      const auto [low, high] = gaps[i];
      const double along = (values[middles[i]] - values[low]) / (values[high] - values[low]);
      const double error = check(figures, {rows[low], rows[high], along}, rows[middles[i]], log_peak);
      // A value near one end says little of the line's middle.
      if (error < mean_tolerance && along > 0.3 && along < 0.7) {
        error_ = std::max(error_, error);
      } else {
        halves.insert(halves.end(), {{low, middles[i]}, {middles[i], high}});
      }
    }
    gaps = std::move(halves);
  }
  for (const auto& [place, row] : rows) {
    values_.push_back(values[place]);
    rows_.push_back(row);
  }
}

Between Interpolation::at(double value) const {
  const auto below = static_cast<std::size_t>(std::ranges::upper_bound(values_, value) - values_.begin()) - 1;
  if (values_[below] == value) return {rows_[below], rows_[below], 0};
  return {rows_[below], rows_[below + 1], (value - values_[below]) / (values_[below + 1] - values_[below])};
}

}  // namespace manychain
