// Priors against textbook densities, and the prior language.
#include <fmt/core.h>

#include <functional>

#include "host/model/law.hpp"
#include "kernels/prior.hpp"
#include "tests/support/options.hpp"
#include "tests/support/subject.hpp"

namespace manychain {
namespace {

using kernels::infinity;
using std::numbers::pi;
using Function = std::function<double(double)>;
using Texts = std::vector<std::string>;

/// Far from centre 0 and scale 1, so that a forgotten change of units shows.
Subject subject_of(int k, Texts priors, const std::string& family = "normal", int columns = 1) {
  Data data = reference::column({1, 2, 4, 5, 8, 13, 14});
  if (columns == 2) data.columns.push_back({"z", {100, 300, 200, 700, 400, 600, 900}});
  return {data, mixture_of(k, std::move(priors), family)};
}

/// By the double-exponential rule. One end may be infinite; `density` may overflow where it is negligible.
double integral(const Function& density, double from, double to) {
  constexpr double step = 1.0 / 64;
  double sum = 0;
  for (int i = -256; i <= 256; ++i) {
    const double reach = std::exp(pi / 2 * std::sinh(i * step));
    double slope = reach * pi / 2 * std::cosh(i * step);
    double x = std::isinf(from) ? to - reach : from + reach;
    if (std::isfinite(to - from)) {
      x = from + (to - from) * reach / (1 + reach);
      slope *= (to - from) / ((1 + reach) * (1 + reach));
    }
    const double term = density(x) * slope;
    if (std::isfinite(term)) sum += term * step;
  }
  return sum;
}

struct Textbook {
  std::string name;
  std::vector<double> arguments;
  Function density;  ///< Up to a constant.
  double lower = 0, upper = infinity;
};

const std::vector<Textbook> textbook = {
    {"normal", {0.5, 3}, [](double x) { return std::exp(-(x - 0.5) * (x - 0.5) / 18); }, -infinity},
    {"student_t", {4, 1, 2}, [](double x) { return std::pow(1 + (x - 1) * (x - 1) / 16, -2.5); }, -infinity},
    {"cauchy", {-1, 2}, [](double x) { return 1 / (4 + (x + 1) * (x + 1)); }, -infinity},
    {"half_normal", {2}, [](double x) { return std::exp(-x * x / 8); }},
    {"half_cauchy", {3}, [](double x) { return 1 / (9 + x * x); }},
    {"uniform", {-1, 6}, [](double /*x*/) { return 1; }, -1, 6},
    {"exponential", {0.7}, [](double x) { return std::exp(-0.7 * x); }},
    {"gamma", {2.5, 1.5}, [](double x) { return std::pow(x, 1.5) * std::exp(-1.5 * x); }},
    {"inv_gamma", {3, 2}, [](double x) { return std::pow(x, -4) * std::exp(-2 / x); }},
    {"lognormal", {0.3, 0.8}, [](double x) { return std::exp(-std::pow(std::log(x) - 0.3, 2) / 1.28) / x; }},
    {"beta", {2, 3.5}, [](double x) { return x * std::pow(1 - x, 2.5); }, 0, 1}};

/// Holds the density of a coordinate against the textbook's density of value^power between the bounds.
void expect_density(const Function& found, const Coordinate& coordinate, const Textbook& law, double lower,
                    double upper) {
  const auto value = [&](double u) { return std::pow(coordinate.units.value(u), coordinate.power); };
  const double middle = coordinate.quantile(0.5);
  const double mass = integral(law.density, lower, value(middle)) + integral(law.density, value(middle), upper);
  EXPECT_NEAR(integral(law.density, lower, value(middle)) / mass, 0.5, 1e-6);
  for (const double probability : {0.01, 0.3, 0.97}) {
    const double u = coordinate.quantile(probability);
    const double jacobian = std::abs(value(u + 1e-6) - value(u - 1e-6)) / 2e-6;
    EXPECT_NEAR(found(u) / (law.density(value(u)) * jacobian / mass), 1, 1e-6) << probability;
    const double beyond_median = integral(law.density, value(middle), value(u)) / mass;
    EXPECT_NEAR(coordinate.power > 0 ? beyond_median : -beyond_median, probability - 0.5, 1e-6);
  }
  const auto prior = compile_prior(coordinate).prior;
  EXPECT_NEAR(integral(found, prior.lower, middle) + integral(found, middle, prior.upper), 1, 1e-6);
  for (const double outside : {prior.lower - 1e-3, prior.upper + 1e-3}) {
    EXPECT_TRUE(std::isinf(outside) || found(outside) == 0);
  }
}

TEST(Priors, EveryLawOnEveryParameterMatchesTheTextbook) {
  for (const std::string name : {"mu", "sigma", "sigma2", "tau", "rate"}) {
    for (const Textbook& law : textbook) {
      for (const auto& [lower, upper] :
           {std::pair(-infinity, infinity), {0.2, infinity}, {-infinity, 0.9}, {0.4, 0.8}}) {
        Statement statement{name, {}, law.name, {}, {}, {}};
        for (const double argument : law.arguments) statement.arguments.push_back({{argument}, {}});
        if (std::isfinite(lower)) statement.lower = lower;
        if (std::isfinite(upper)) statement.upper = upper;
        Texts priors = {to_text(statement)};
        SCOPED_TRACE(priors[0]);
        if (name != "rate") priors.emplace_back(name == "mu" ? "sigma = 1" : "mu = 0");
        const Model model = subject_of(1, priors, name == "rate" ? "poisson" : "normal").model;
        ASSERT_EQ(model.dimension(), 1);
        ASSERT_EQ(model.coordinates[0].power, name == "sigma2" ? 2 : name == "tau" ? -2 : 1);
        expect_density([&](double u) { return std::exp(log_prior_of(model, {u}) + model.log_prior_constant); },
                       model.coordinates[0], law, std::max({lower, law.lower, name == "mu" ? -infinity : 0}),
                       std::min(upper, law.upper));
      }
    }
  }
}

TEST(Priors, EveryLawOnALogitLinkMatchesTheTextbook) {
  for (const Textbook& law : textbook) {
    for (const auto& [lower, upper] : {std::pair(0.0, 1.0), {0.2, 0.7}}) {
      SCOPED_TRACE(fmt::format("{} from {}", law.name, lower));
      Coordinate coordinate{"p", 0, {Link::logit}, make_law(law.name, law.arguments)};
      coordinate.law.lower = lower;
      coordinate.law.upper = upper;
      const CompiledPrior compiled = compile_prior(coordinate);
      const auto found = [&](double u) {
        double shared = 0;
        return std::exp(kernels::coordinate_log_prior(compiled.prior, u, shared) + compiled.log_constant);
      };
      expect_density(found, coordinate, law, lower, upper);
    }
  }
}

TEST(Priors, AWindowFarInATailKeepsItsDensity) {
  const Model model = subject_of(1, {"mu ~ normal(0, 1) T[20,]", "sigma = 1"}).model;
  const auto found = [&](double u) { return std::exp(log_prior_of(model, {u}) + model.log_prior_constant); };
  EXPECT_NEAR(integral(found, model.priors[0].lower, infinity), 1, 1e-6);
}

TEST(Priors, DirichletInLogRatios) {
  const Model model = subject_of(3, {"w ~ dirichlet([0.5, 2, 3])", "rate = [1, 2, 3]"}, "poisson").model;
  // The Jacobian of log-ratios is the product of the weights, and Gamma(5.5) / Gamma(0.5) is 29.53125.
  const double exact = 29.53125 / 2 * std::pow(0.1, 0.5) * std::pow(0.6, 2) * std::pow(0.3, 3);
  EXPECT_NEAR(log_prior_of(model, {std::log(0.1 / 0.3), std::log(0.6 / 0.3)}) + model.log_prior_constant,
              std::log(exact), 1e-12);
  EXPECT_EQ(subject_of(2, {"w[1] ~ beta(2, 5)"}).model.concentration, (std::vector{5.0, 2.0}));
}

TEST(Priors, RichardsonAndGreensWithBetaIntegratedNumerically) {
  const Model model = subject_of(3, {"richardson-green"}).model;
  const double range = 13;
  const std::vector mus = {2.0, 6.0, 20.0};
  const std::vector sigmas = {0.4, 3.0, 1.2};
  const auto joint = [&](double log_beta) {
    const double scaled = std::exp(log_beta) * 10 / (range * range);
    double density = std::pow(scaled, 0.2) * std::exp(-scaled) / std::tgamma(0.2);
    for (const double sigma : sigmas) {  // gamma(2, beta) on tau, times |d tau / d log sigma|
      const double z = std::exp(log_beta) / (sigma * sigma);
      density *= 2 * z * z * std::exp(-z);
    }
    return density;
  };
  double exact = std::log(integral(joint, -infinity, 0) + integral(joint, 0, infinity)) + std::log(2 * 0.2 * 0.3 * 0.5);
  for (const double mu : mus) exact += reference::normal_log_density(mu, 7.5, range) + std::log(model.units(0).scale);
  const State state = state_of(model, parse_parts(model, "w=[0.2,0.3,0.5] mu=[2,6,20] sigma=[0.4,3,1.2]", "", true));
  EXPECT_NEAR(log_prior_of(model, state) + model.log_prior_constant, exact, 1e-7);
}

// A density's score has mean 0, and its product with the coordinate has mean -1.
TEST(Priors, DrawsFollowTheDensity) {
  for (const Texts& priors : {Texts{"richardson-green"}, {"w ~ dirichlet([0.05, 1, 4])", "tau ~ gamma(2, 3)"}}) {
    const Model model = subject_of(3, priors).model;
    HostRandom random(1, Purpose::simulate);
    std::vector<double> sums(2 * static_cast<std::size_t>(model.dimension()));
    std::vector<double> squares = sums;
    for (int draw = 0; draw < 3000; ++draw) {
      const State state = draw_prior(model, random);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        State moved = state;
        moved[i / 2] += 1e-6;
        const double score = (log_prior_of(model, moved) - log_prior_of(model, state)) / 1e-6;
        const double term = i % 2 == 0 ? score : score * state[i / 2] + 1;
        sums[i] += term;
        squares[i] += term * term;
      }
    }
    for (std::size_t i = 0; i < sums.size(); ++i)
      EXPECT_LT(std::abs(sums[i]), 5 * std::sqrt(squares[i])) << priors[0] << i;
  }
}

TEST(Priors, ComponentsWithTheSamePriorsAreExchangeable) {
  EXPECT_NEAR(subject_of(4, {}).model.log_labellings, std::log(24), 1e-12);
  EXPECT_EQ(subject_of(4, {"mu ~ normal([0, 1, 0, 1], 5)"}).model.previous, (std::vector{-1, -1, 0, 1}));
  EXPECT_EQ(subject_of(3, {"w ~ dirichlet([1, 2, 1])"}).model.previous, (std::vector{-1, -1, 0}));
  EXPECT_EQ(subject_of(3, {"sigma[0] = 2"}).model.previous, (std::vector{-1, -1, 1}));
  EXPECT_EQ(subject_of(3, {"w = [0.25, 0.25, 0.5]"}).model.previous, (std::vector{-1, 0, -1}));
}

TEST(Priors, AnIndexOverridesInEitherOrder) {
  const Texts priors = {"mu[1] ~ normal(3, 1)", "mu ~ normal(0, 9)"};
  const Model model = subject_of(2, priors).model;
  EXPECT_EQ(model.priors, subject_of(2, {priors[1], priors[0]}).model.priors);
  EXPECT_EQ(model.priors, subject_of(2, {"mu ~ normal([0, 3], [9, 1])"}).model.priors);
}

TEST(Priors, ThePrintedOnesGiveTheSameModel) {
  const auto expect_same = [](const Texts& priors, const std::string& family = "normal", int columns = 1) {
    const Model model = subject_of(2, priors, family, columns).model;
    const Model again = subject_of(2, model.prior_text, family, columns).model;
    SCOPED_TRACE(testing::PrintToString(model.prior_text));
    EXPECT_EQ(again.priors, model.priors);
    EXPECT_EQ(again.known, model.known);
    EXPECT_EQ(again.concentration, model.concentration);
    EXPECT_EQ(again.log_prior_constant, model.log_prior_constant);
  };
  expect_same({});
  expect_same({}, "poisson", 2);
  expect_same({"richardson-green"});
  expect_same({"richardson-green", "mu ~ normal(0, 3)"});
  expect_same({"richardson-green", "sigma[0] = 1"});
  expect_same({"w[0] ~ beta(2, 3)", "tau ~ gamma(1e-3, 1e-3)", "mu[1] = 0.1"});
  expect_same({"w[0] = 0.3", "sigma[1] ~ half_normal(2) T[0.1,]"});
  expect_same({"mu[0,1] ~ normal(300, 50)"}, "normal", 2);
  expect_same({"mu[0] ~ normal([3, 300], 50)"}, "normal", 2);
  expect_same({"mu[:,0] ~ normal(3, 5)", "sigma[1] = [2, 200]"}, "normal", 2);
}

TEST(Language, TextReadsBackAsItself) {
  for (const char* text :
       {"w ~ dirichlet(1)", "mu ~ normal([120, 190], 10)", "rate[0,1] ~ exponential(0.1)", "sigma = 0.55",
        "mu[:,1] ~ student_t(3, -1e-07, 1e+20) T[-1,]", "sigma2 ~ inv_gamma(3, 20) T[,0.30000000000000004]",
        "cov ~ inv_wishart(5, [[1, 0], [0, 1]])"}) {
    EXPECT_EQ(to_text(parse_prior(text)), text);
  }
  EXPECT_EQ(to_text(parse_prior(" Sigma [ 0 ]~Half-Normal( +2. );")), "sigma[0] ~ half_normal(2)");
}

TEST(Language, ABadPriorIsNamedWithItsFault) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "a parameter's name"},
      {"mu normal(0, 1)", "'~' or '='"},
      {"mu ~ normal(0, 1", "expected ')' at the end"},
      {"mu ~ normal(0, inf)", "a finite number"},
      {"mu ~ normal(0, 1) sigma = 1", "its own --prior"},
      {"mu ~ normal([[0], [1, 2]], 1)", "lists of one length"},
      {"mu[-1] = 0", "an index from 0"},
      {"mu[2] = 0", "there is no component 2"},
      {"mu[0,0] = 0", "too many indices"},
      {"mu ~ normal([0, 1, 2], 1)", "that is 2, not 3"},
      {"mu[0] ~ normal([0, 1], 1)", "one number is needed"},
      {"rate ~ gamma(1, 1)", "no parameter 'rate'"},
      {"mu ~ gauss(0, 1)", "Choose from: normal"},
      {"mu ~ normal(0)", "normal(mean, sd)"},
      {"mu ~ normal(0, 0)", "must be above 0"},
      {"mu ~ uniform(1, 1)", "lower below upper"},
      {"mu ~ normal(0, 1) T[2, 1]", "no probability"},
      {"sigma ~ uniform(-2, -1)", "no probability"},
      {"sigma = 0", "sigma[0] must be above 0"},
      {"w ~ dirichlet(0)", "alpha must lie"},
      {"w ~ normal(0, 1)", "dirichlet(alpha)"},
      {"w = [0.5, 0.6]", "sum to 1"}};
  for (const auto& fault : faults) {
    EXPECT_TRUE(refuses([&] { subject_of(2, {fault.first}); }, fault.second));
    EXPECT_TRUE(refuses([&] { subject_of(2, {fault.first}); }, "--prior '"));
  }
  EXPECT_TRUE(refuses([] { subject_of(2, {"richardson-green"}, "poisson"); }, "normal mixture of one column"));
}

TEST(Language, ValuesFillInWhatTheyName) {
  const Model model = subject_of(3, {"sigma ~ uniform(0, 5)", "mu[2] = 9"}).model;
  const Parts parts = parse_parts(model, "w[0]=0.5, mu=[1,2,9]; tau[1]=4", "--init", true);
  EXPECT_NEAR(std::exp(parts[3]), 0.25, 1e-12);
  EXPECT_NEAR(model.units(0).value(parts[4]), 2, 1e-12);
  EXPECT_NEAR(model.units(1).value(parts[5]), 0.5, 1e-12);
  EXPECT_TRUE(std::isnan(parts[2]));
  const auto parsing = [&](const char* text) { return [&model, text] { parse_parts(model, text, "--init", true); }; };
  EXPECT_TRUE(refuses(parsing("sigma=[1,7,1]"), "sigma[1] = 7 is outside its prior"));
  EXPECT_TRUE(refuses(parsing("mu[2]=8"), "mu[2] has a known value"));
  EXPECT_TRUE(refuses(parsing("w=[0.5,0.5,0.5]"), "sum to 1"));
  EXPECT_TRUE(refuses(parsing("mu ~ normal(0, 1)"), "expected '='"));
}

}  // namespace
}  // namespace manychain
