// Holds landscapes against closed forms, plain quadrature and the draws of a fit.
#include "manychain/landscape.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "manychain/error.hpp"
#include "tests/analyses/made_data.hpp"

namespace manychain {
namespace {

using Density = std::function<double(double, double)>;

Options model(std::string family, int k, std::vector<std::string> priors) {
  Options options;
  options.family = std::move(family);
  options.k = k;
  options.priors = std::move(priors);
  return options;
}

/// Relative to the density at each point, and to `floor` times the peak.
double largest_error(const Landscape& found, const Surface& surface, const Density& exact, double floor = 1e-9) {
  const double peak = std::ranges::max(surface.density);
  double largest = 0;
  auto value = surface.density.begin();
  for (const double y : found.y.values) {
    for (const double x : found.x.values) {
      const double error = std::abs(*value++ - exact(x, y)) / std::max(exact(x, y), floor * peak);
      if (!(error <= largest)) largest = error;
      if (std::isnan(error)) return error;
    }
  }
  return largest;
}

/// Of a whole shape, cut off at `upper`.
double gamma_density(double x, double shape, double rate, double upper = 1e4) {
  double beyond = 0;
  for (int i = 0; i < shape; ++i) beyond += std::exp(i * std::log(rate * upper) - rate * upper - log_gamma(i + 1));
  const double log_power = shape == 1 ? 0 : (shape - 1) * std::log(rate * x);
  return x > upper ? 0 : rate * std::exp(log_power - rate * x - log_gamma(shape)) / (1 - beyond);
}

TEST(Landscape, TwoPoissonRatesMatchTheirGammaPosteriors) {
  for (const int n : {1, 2, 10, 100}) {
    Data data = data_of({{"a", {}}, {"b", {}}});
    for (int i = 0; i < n; ++i) {
      data.columns[0].values.push_back(i % 3);
      data.columns[1].values.push_back(2 + i % 4);
    }
    const auto shape = [&](int c) {
      return 1 + std::reduce(data.columns[c].values.begin(), data.columns[c].values.end());
    };
    const LandscapeOptions grid{{"rate[0,0]=0:5:21", "rate[0,1]=0:6:25"}};

    const Landscape flat = landscape(data, model("poisson", 1, {"rate ~ uniform(0, 5)"}), grid);
    EXPECT_EQ(flat.others, Others::none);
    EXPECT_LT(largest_error(flat, flat.prior, [](double, double y) { return y <= 5 ? 0.04 : 0; }), 1e-6);
    const auto cut = [&](double x, double y) {
      return gamma_density(x, shape(0), n, 5) * gamma_density(y, shape(1), n, 5);
    };
    EXPECT_LT(largest_error(flat, flat.posterior, cut), 1e-6) << n;

    const Landscape open =
        landscape(data, model("poisson", 1, {"rate[0,0] ~ exponential(0.25)", "rate[0,1] ~ exponential(0.1)"}), grid);
    const auto prior = [](double x, double y) { return gamma_density(x, 1, 0.25) * gamma_density(y, 1, 0.1); };
    EXPECT_LT(largest_error(open, open.prior, prior), 1e-6);
    const auto whole = [&](double x, double y) {
      return gamma_density(x, shape(0), n + 0.25) * gamma_density(y, shape(1), n + 0.1);
    };
    EXPECT_LT(largest_error(open, open.posterior, whole), 1e-6) << n;
  }
}

TEST(Landscape, AnIndependentColumnDropsOut) {
  const Data data = data_of({{"a", {1, 2}}, {"b", {9, 7}}, {"c", {0, 4}}});
  const Landscape found =
      landscape(data, model("poisson", 1, {"rate ~ exponential(1)"}), {{"rate[0,2]=0:2", "rate[0,0]=1:5"}, 11});
  EXPECT_EQ(found.others, Others::independent);
  EXPECT_EQ(found.other_parameters, std::vector<std::string>{"rate[0,1]"});
  const auto exact = [](double x, double y) { return gamma_density(x, 5, 3) * gamma_density(y, 4, 3); };
  EXPECT_LT(largest_error(found, found.posterior, exact), 1e-6);
}

/// Sums over every allocation of the counts to K components, under exponential(1) rates and dirichlet(1) weights. Each
/// allocation gives independent gamma posteriors.
Density sum_over_allocations(const std::vector<double>& counts, int k) {
  struct Term {
    double weight = 1;
    std::vector<double> shape, rate;
  };
  std::vector<Term> terms;
  double total = 0;
  for (int code = 0; code < std::pow(k, counts.size()); ++code) {
    Term term{1, std::vector<double>(k, 1), std::vector<double>(k, 1)};
    for (int rest = code; const double count : counts) {
      term.shape[rest % k] += count;
      ++term.rate[rest % k];
      rest /= k;
    }
    for (int j = 0; j < k; ++j) {
      term.weight *= std::tgamma(term.rate[j]) * std::tgamma(term.shape[j]) / std::pow(term.rate[j], term.shape[j]);
    }
    total += terms.emplace_back(term).weight;
  }
  return [=](double x, double y) {
    double sum = 0;
    for (const auto& [weight, shape, rate] : terms) {
      sum += weight * gamma_density(x, shape[0], rate[0]) * gamma_density(y, shape[1], rate[1]);
    }
    return sum / total;
  };
}

TEST(Landscape, TheWeightIsIntegratedOutByQuadrature) {
  const std::vector<double> counts = {0, 1, 0, 7, 9, 2};
  const Landscape found = landscape(data_of({{"y", counts}}), model("poisson", 2, {"rate ~ exponential(1)"}),
                                    {{"rate[0]=0:8", "rate[1]=0:3"}, 9});
  EXPECT_EQ(found.others, Others::quadrature);
  EXPECT_LT(largest_error(found, found.posterior, sum_over_allocations(counts, 2)), 1e-6);
  EXPECT_LT(found.error, 1e-6);
}

/// At K = 4 two components lie on no axis, so their order matters.
TEST(Landscape, SamplingMatchesTheSumOverAllocations) {
  const std::vector<double> counts = {0, 1, 7, 9};
  for (const int k : {3, 4}) {
    const Landscape found = landscape(data_of({{"y", counts}}), model("poisson", k, {"rate ~ exponential(1)"}),
                                      {{"rate[0]=0.2:7", "rate[1]=0.2:3"}, 6});
    EXPECT_EQ(found.others, Others::sampled);
    EXPECT_TRUE(found.converged);
    EXPECT_LT(found.error, 0.05);
    EXPECT_LT(largest_error(found, found.posterior, sum_over_allocations(counts, k), 1), 4 * found.error) << k;
  }
}

TEST(Landscape, WithNoRowsTwoWeightsHaveTheirDirichletPrior) {
  const Landscape found =
      landscape(data_of({{"y", {}}}), model("poisson", 4, {"w ~ dirichlet([2, 1, 3, 2])", "rate ~ exponential(1)"}),
                {{"w[2]=0:1", "w[0]=0:1"}, 11});
  const auto exact = [](double x, double y) { return x + y > 0.999 ? 0 : 1260 * x * x * y * std::pow(1 - x - y, 2); };
  EXPECT_LT(largest_error(found, found.prior, exact), 1e-6);
  EXPECT_EQ(found.posterior.density, found.prior.density);
}

/// Two precisions have the density t0 t1 h^g Gamma(4 + g) / Gamma(g) / (h + t0 + t1)^(4 + g), whatever K is.
TEST(Landscape, AJointPriorIsIntegratedToo) {
  const Data data = clusters({{9, 0, 1}, {9, 10, 1}, {9, 20, 1}, {9, 30, 1}});
  const double h = 10 / std::pow(data.columns[0].values.back() - data.columns[0].values[0], 2);
  const auto exact = [h](double x, double y) {
    const double sum = h + 1 / (x * x) + 1 / (y * y);
    return 4 * std::pow(x * y, -5) * std::pow(h, 0.2) * std::tgamma(4.2) / std::tgamma(0.2) * std::pow(sum, -4.2);
  };
  for (const int k : {3, 4}) {
    const Landscape found =
        landscape(data, model("normal", k, {"richardson-green"}), {{"sigma[0]=0.3:2", "sigma[1]=0.3:1"}, 4});
    EXPECT_LT(largest_error(found, found.prior, exact, 1), k == 3 ? 1e-4 : 0.03) << k;
  }
}

TEST(Landscape, DensitiesAreInTheDataUnits) {
  const Data data = clusters({{20, 1e6, 300}});
  const Landscape found =
      landscape(data, model("normal", 1, {"mu ~ cauchy(1000000, 50)", "sigma2 ~ inv_gamma(3, 200000)"}), {});
  EXPECT_EQ(found.x.name + found.y.name, "mu[0]sigma[0]");
  const auto prior = [](double mu, double sigma) {
    const double inverse = 2e5 / (sigma * sigma);
    return std::pow(inverse, 3) * std::exp(-inverse) / sigma /
           (50 * std::numbers::pi * (1 + std::pow((mu - 1e6) / 50, 2)));
  };
  EXPECT_LT(largest_error(found, found.prior, prior), 1e-6);
  EXPECT_NEAR(found.posterior.mass_in_window, 1, 0.03);
}

TEST(Landscape, AnEdgeWithNoFiniteLimitIsUnknown) {
  const Landscape found = landscape(data_of({{"y", {}}}), model("poisson", 2, {"rate ~ gamma([0.5, 2], 1)"}),
                                    {{"rate[0]=-1:1", "rate[1]=1:2"}, 3});
  EXPECT_EQ(found.prior.density[0], 0);
  EXPECT_TRUE(std::isnan(found.prior.density[1]));
  EXPECT_NEAR(found.prior.density[2], std::exp(-2) / std::sqrt(std::numbers::pi), 1e-8);
}

TEST(Landscape, AdvisesOnAGridThatMissesThePosterior) {
  const Data data = clusters({{400, 0, 1}});
  const auto advice = [&](std::string axis) {
    const Landscape found = landscape(data, model("normal", 1, {}), {{std::move(axis), "sigma[0]"}, 21});
    return found.problems.empty() ? "" : found.problems[0].kind;
  };
  EXPECT_EQ(advice("mu[0]"), "");
  EXPECT_EQ(advice("mu[0]=-20:20"), "coarse-grid");
  EXPECT_EQ(advice("mu[0]=1:2"), "outside-window");
}

TEST(Landscape, RefusesAxesThatCannotVary) {
  const Data data = clusters({{20, 0, 1}});
  for (const char* axis : {"nu[0]", "mu[0]", "sigma[1]", "mu[1]=2:1", "mu[1]=0:", "mu[1]=0:1:1", "mu[1]=0:inf"}) {
    EXPECT_THROW(landscape(data, model("normal", 2, {"sigma[1] = 1"}), {{"mu[0]", axis}}), InputError) << axis;
  }
  EXPECT_THROW(landscape(data, {}, {{"w[0]", "w[1]"}}), InputError);
  EXPECT_THROW(landscape(data, {}, {{"w[0]"}}), InputError);
}

}  // namespace
}  // namespace manychain
