// Prior probabilities of intervals: exact where a quantity has its own law, and otherwise from draws.
#include "host/report/prior_curves.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "host/model/law.hpp"
#include "host/model/state.hpp"
#include "host/support/sort.hpp"
#include "manychain/diagnose.hpp"

namespace manychain {
namespace {

constexpr std::size_t prior_draws = 4000;

/// The law of value^power, or for a correlation r that of (1 + r) / 2.
struct OwnLaw {
  Law law;
  double power = 1;
  bool correlation = false;

  [[nodiscard]] double argument(double value) const {
    if (correlation) return (1 + value) / 2;
    return power == 1 ? value : std::pow(std::max(value, 0.0), power);
  }
};

bool is_correlation(const Model& model, const Quantity& quantity) {
  return model.is_pair(quantity.part % model.part_size() - 1);
}

std::optional<OwnLaw> own_law(const Model& model, const Quantity& quantity) {
  if (quantity.part % model.part_size() == 0) {
    // One weight of a Dirichlet distribution is a beta variate.
    const double own = model.concentration[quantity.part / model.part_size()];
    const double rest = std::reduce(model.concentration.begin(), model.concentration.end()) - own;
    return OwnLaw{{Distribution::beta, {own, rest}, 0, 1}};
  }
  if (is_correlation(model, quantity)) {
    // The coordinates are partial correlations, but the first is a plain one, and under LKJ all plain ones are alike.
    const int first = model.source[(quantity.part / model.part_size() + 1) * model.slots - model.pairs];
    return OwnLaw{model.coordinates[first - model.log_ratios].law, 1, true};
  }
  const auto found = std::ranges::find(model.coordinates, quantity.name, &Coordinate::name);
  if (found == model.coordinates.end()) return std::nullopt;
  if (model.priors[found - model.coordinates.begin()].shape == kernels::Shape::shared_rate) return std::nullopt;
  return OwnLaw{found->law, found->power};
}

/// Linear between every 200th draw: a posterior's narrow window may hold too few draws to count.
double share_below(const std::vector<double>& sorted, double value) {
  constexpr std::size_t stride = 200;
  const auto rank = static_cast<std::size_t>(std::ranges::lower_bound(sorted, value) - sorted.begin());
  if (rank == 0 || rank == sorted.size()) return rank == 0 ? 0 : 1;
  const std::size_t first = (rank - 1) / stride * stride;
  const std::size_t last = std::min(first + stride, sorted.size() - 1);
  const double along = (value - sorted[first]) / (sorted[last] - sorted[first]);
  return std::lerp(static_cast<double>(first), static_cast<double>(last), along) / static_cast<double>(sorted.size());
}

}  // namespace

PriorCurves prior_curves(Model model) {
  PriorCurves priors{std::move(model), {}};
  const std::vector<Quantity>& quantities = priors.model.quantities;
  const auto settled = [&](const Quantity& quantity) { return quantity.known || own_law(priors.model, quantity); };
  if (std::ranges::all_of(quantities, settled)) return priors;
  priors.draws.resize(quantities.size());
  HostRandom random(0, Purpose::simulate);
  for (std::size_t draw = 0; draw < prior_draws; ++draw) {
    const Parts parts = parts_of(priors.model, draw_prior(priors.model, random));
    for (std::size_t i = 0; i < quantities.size(); ++i) {
      priors.draws[i].push_back(quantities[i].units.value(parts[quantities[i].part]));
    }
  }
  for (std::vector<double>& values : priors.draws) sort_values(values);
  return priors;
}

double prior_mass(const PriorCurves& priors, std::size_t quantity, double from, double to) {
  const Model& model = priors.model;
  if (!model.wishart.empty() && is_correlation(model, model.quantities[quantity])) return unknown;
  const std::optional<OwnLaw> own = own_law(model, model.quantities[quantity]);
  if (!own) return share_below(priors.draws[quantity], to) - share_below(priors.draws[quantity], from);
  Law part = own->law;
  part.lower = std::max(part.lower, std::min(own->argument(from), own->argument(to)));
  part.upper = std::min(part.upper, std::max(own->argument(from), own->argument(to)));
  return part.lower < part.upper ? law_mass(part) / law_mass(own->law) : 0;
}

}  // namespace manychain
