// True values that set each family's components some six standard deviations apart, where it allows that.
#include "host/bench/mixtures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "manychain/simulate.hpp"

namespace manychain {
namespace {

constexpr std::int64_t trials_for_a_component = 12;  // times K^2, which keeps neighbours as far apart at any K

struct Recipe {
  std::string_view family;
  std::string_view shared;  ///< The values that all components have.
  std::string_view varied;  ///< The parameter that sets them apart.
  double (*value)(double component, double components);
};

double evenly(double component, double /*components*/) { return 6 * component; }
double by_square_roots(double component, double /*components*/) { return 9 * (component + 1) * (component + 1); }
double by_factors(double component, double components) { return std::exp(component - components / 2); }

constexpr std::array<Recipe, 10> recipes = {{
    {"normal", "sigma=1", "mu", evenly},
    {"student-t", "sigma=1 nu=6", "mu", evenly},
    {"mvnormal", "sigma=1 corr=0.3", "mu", evenly},
    {"lognormal", "sigma=0.1", "mu", [](double k, double) { return 0.6 * k; }},
    {"gamma", "shape=36", "rate", by_factors},
    {"weibull", "shape=8", "scale", by_factors},
    {"exponential", "", "rate", [](double k, double) { return std::pow(k + 1, -4); }},
    {"poisson", "", "rate", by_square_roots},
    {"negative-binomial", "phi=200", "mu", by_square_roots},
    {"binomial", "", "p", [](double k, double count) { return (k + 0.5) / count; }},
}};

}  // namespace

Data bench_data(const BenchCase& settings, std::uint64_t seed) {
  const int count = settings.k;
  Design design;
  design.n = settings.n;
  if (settings.family == "binomial") design.trials = trials_for_a_component * count * count;
  const int columns = *(design.columns = settings.family == "mvnormal" ? 2 : 1);
  // A family without a recipe draws its truth from the prior.
  if (const auto* recipe = std::ranges::find(recipes, settings.family, &Recipe::family); recipe != recipes.end()) {
    design.truth = fmt::format("w={} {}", 1.0 / count, recipe->shared);
    for (int k = 0; k < count; ++k) {
      for (int column = 0; column < columns; ++column) {
        const std::string index = columns > 1 ? fmt::format("{},{}", k, column) : std::to_string(k);
        *design.truth += fmt::format(" {}[{}]={}", recipe->varied, index, recipe->value(k, count));
      }
    }
  }
  Options options;
  options.k = count;
  options.family = settings.family;
  options.seed = seed;
  return simulate(design, options).data;
}

}  // namespace manychain
