// Each family's density, tails and draws against Boost.Math in extended precision, from the centre to the far tails.
#include <fmt/core.h>

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <functional>
#include <numbers>

#include "host/model/draw.hpp"
#include "host/model/new_rows.hpp"
#include "host/sampler/target.hpp"
#include "tests/support/options.hpp"

namespace manychain {
namespace {

using kernels::infinity;
using Real = long double;
namespace math = boost::math;

struct Textbook {
  std::string family, values;
  std::function<Real(Real)> log_density;
  std::function<Real(Real, bool)> tail;  ///< P(Y > y) if asked for the upper one, and P(Y <= y) if not.
  std::vector<double> points;
  double size = 1;   ///< Of the terms that cancel in its log density, which rounding errors scale with.
  double given = 0;  ///< Trials, or a standard error.
};

/// From the centre to `reach` widths on both sides.
std::vector<double> around(double centre, double width, double reach) {
  std::vector<double> points = {centre};
  for (double z = reach; z > 0.05; z *= 0.6) points.insert(points.end(), {centre - z * width, centre + z * width});
  return points;
}

std::vector<double> exponentials(std::vector<double> points) {
  for (double& point : points) point = std::exp(point);
  return points;
}

std::vector<double> counts(std::vector<double> points, double most = infinity) {
  for (double& point : points) point = std::clamp(std::round(point), 0.0, most);
  points.insert(points.end(), {0, 1, 2, 5});
  return points;
}

Textbook normal(double mu, double sigma, double error = 0) {
  const Real sd = std::hypot(sigma, error);
  return {
      "normal",
      fmt::format("mu={} sigma={}", mu, sigma),
      [=](Real y) { return -std::pow((y - mu) / sd, 2) / 2 - std::log(sd * std::sqrt(2 * std::numbers::pi_v<Real>)); },
      [=](Real y, bool upper) { return std::erfc((upper ? y - mu : mu - y) / sd / std::sqrt(Real(2))) / 2; },
      around(mu, static_cast<double>(sd), 100),
      1 + std::abs(mu) / sigma,
      error};
}

Textbook lognormal(double mu, double sigma) {
  const Textbook logs = normal(mu, sigma);
  return {"lognormal",
          logs.values,
          [=](Real y) { return logs.log_density(std::log(y)) - std::log(y); },
          [=](Real y, bool upper) { return logs.tail(std::log(y), upper); },
          exponentials(logs.points),
          logs.size};
}

Textbook student(double nu) {
  const Real half = Real(nu) / 2;
  const Real peak = -std::log(math::tgamma_delta_ratio(half, Real(0.5)) * 2 * std::sqrt(nu * std::numbers::pi_v<Real>));
  const auto tail = [=](Real y, bool upper) {
    const Real z2 = std::pow((y - 1) / 2, 2);
    const Real far =
        (z2 < nu ? math::ibetac(Real(0.5), half, z2 / (nu + z2)) : math::ibeta(half, Real(0.5), nu / (nu + z2))) / 2;
    return (y > 1) == upper ? far : 1 - far;
  };
  return {"student-t", fmt::format("mu=1 sigma=2 nu={}", nu),
          [=](Real y) { return peak - (half + 0.5) * std::log1p(std::pow((y - 1) / 2, 2) / nu); }, tail,
          around(1, 2, nu < 100 ? 1e9 : 100)};
}

Textbook gamma(double shape, double rate) {
  const Real a = shape;
  std::vector<double> points = around(std::log(shape / rate), 1 / std::sqrt(shape), 40);
  std::erase_if(points, [&](double x) { return std::exp(x) * rate > shape + 8000 || x < -80; });
  return {"gamma",
          fmt::format("shape={} rate={}", shape, rate),
          [=](Real y) { return a * std::log(rate * y) - rate * y - std::log(y) - std::lgamma(a); },
          [=](Real y, bool upper) { return upper ? math::gamma_q(a, rate * y) : math::gamma_p(a, rate * y); },
          exponentials(points),
          1 + shape * (1 + std::abs(std::log(shape / rate))) + 1 / shape};
}

Textbook weibull(double shape, double scale) {
  const auto hazard = [=](Real y) { return std::pow(y / scale, shape); };
  std::vector<double> points = around(std::log(scale), 1 / shape, 20);
  std::erase_if(points, [&](double x) { return hazard(std::exp(x)) > 8000; });
  return {"weibull",
          fmt::format("shape={} scale={}", shape, scale),
          [=](Real y) { return std::log(shape / y * hazard(y)) - hazard(y); },
          [=](Real y, bool upper) { return upper ? std::exp(-hazard(y)) : -std::expm1(-hazard(y)); },
          exponentials(points),
          1 + shape * std::abs(std::log(scale))};
}

Textbook exponential(double rate) {
  Textbook book = weibull(1, 1 / rate);
  book.family = "exponential";
  book.values = fmt::format("rate={}", rate);
  return book;
}

Textbook poisson(double rate) {
  return {
      "poisson",
      fmt::format("rate={}", rate),
      [=](Real y) { return y * std::log(Real(rate)) - rate - std::lgamma(y + 1); },
      [=](Real y, bool upper) { return upper ? math::gamma_p(y + 1, Real(rate)) : math::gamma_q(y + 1, Real(rate)); },
      counts(around(rate, std::sqrt(rate) + 1, 40)),
      1 + rate * std::abs(std::log(rate))};
}

/// P(Y <= y), or its complement, where that is I(a, b) at x.
Real beta_tail(Real a, Real b, Real x, bool upper) { return upper ? math::ibetac(a, b, x) : math::ibeta(a, b, x); }

Textbook binomial(double n, double chance) {
  const Real p = chance;
  return {"binomial",
          fmt::format("p={}", chance),
          [=](Real y) {
            return y * std::log(p) + (n - y) * std::log1p(-p) + std::lgamma(Real(n) + 1) - std::lgamma(y + 1) -
                   std::lgamma(n - y + 1);
          },
          [=](Real y, bool upper) { return y >= n ? Real(upper ? 0 : 1) : beta_tail(y + 1, n - y, p, !upper); },
          counts(around(n * chance, std::sqrt(n * chance * (1 - chance)) + 1, 40), n),
          n,
          n};
}

Textbook negative_binomial(double mu, double dispersion) {
  const Real phi = dispersion;
  const auto log_density = [=](Real y) {
    Real sum = -phi * std::log1p(mu / phi);
    for (int i = 0; i < y; ++i) sum += std::log((phi + i) / (mu + phi) * mu / (i + 1));
    return sum;
  };
  return {"negative-binomial",
          fmt::format("mu={} phi={}", mu, dispersion),
          log_density,
          [=](Real y, bool upper) { return beta_tail(y + 1, phi, mu / (mu + phi), !upper); },
          counts(around(mu, std::sqrt(mu + mu * mu / dispersion) + 1, 40)),
          1 / dispersion};
}

std::vector<Textbook> textbooks() {
  return {normal(0, 1),
          normal(3, 0.2),
          normal(-1, 0.5, 2),
          lognormal(0.5, 0.3),
          student(0.3),
          student(1),
          student(7),
          student(3e6),
          gamma(0.02, 0.5),
          gamma(0.7, 2),
          gamma(9, 3),
          gamma(2500, 2000),
          exponential(0.003),
          exponential(40),
          weibull(0.4, 3),
          weibull(25, 0.9),
          poisson(0.002),
          poisson(6),
          poisson(3000),
          binomial(12, 0.3),
          binomial(900, 0.6),
          binomial(60, 0.999),
          binomial(5000, 0.0004),
          negative_binomial(4, 0.05),
          negative_binomial(30, 3),
          negative_binomial(7, 1e7)};
}

/// One component of the textbook's family, at its values.
struct Single {
  const Textbook& book;
  const Family& family = find_family(book.family, book.family == "normal" && book.given > 0);
  Model model = make_model(family, unit_columns(family), mixture_of(1), 1);
  Parts parts = parse_parts(model, book.values, "values", false);

  /// Of one row, as the mean of so many copies. Several intervals take another loop than one does.
  [[nodiscard]] double log_likelihood(double lower, double upper, bool single, int copies = 1) const {
    Data data;
    data.lower = {"lower", std::vector(copies, lower)};
    data.upper = {"upper", std::vector(copies, upper)};
    std::optional<Column>& given = family.given == Given::trials ? data.trials : data.error;
    if (book.given > 0) given = {"given", std::vector(copies, book.given)};
    const NewRows rows = encode_new_rows(model, data, {});
    const State state = state_of(model, parts);
    return evaluate({&model, &rows.rows, single}, states_from({&state, 1}), 1).log_likelihood()[0] / copies +
           rows.entries[0].log_constant;
  }

  /// Where the tails would cancel even in extended precision, by Simpson's rule.
  [[nodiscard]] Real reference(Real lower, Real upper) const {
    if (lower == upper) return book.log_density(lower);
    if (!family.continuous()) lower -= 1;
    const bool from_start = std::isinf(lower) || (family.axis != Axis::real && lower < 0);
    if (from_start) return std::isinf(upper) ? 0 : std::log(book.tail(upper, false));
    if (std::isinf(upper)) return std::log(book.tail(lower, true));
    const bool above = book.tail(lower, true) < 0.5;
    const Real mass = std::abs(book.tail(lower, above) - book.tail(upper, above));
    if (!family.continuous() || mass > 1e-4 * book.tail(lower, above)) return std::log(mass);
    const auto f = [&](Real y) { return std::exp(book.log_density(y)); };
    return std::log((f(lower) + 4 * f((lower + upper) / 2) + f(upper)) * (upper - lower) / 6);
  }
};

TEST(Densities, AndTheProbabilitiesOfIntervalsInBothPrecisions) {
  for (const Textbook& book : textbooks()) {
    const Single subject{book};
    const bool continuous = subject.family.continuous();
    std::array<double, 2> worst{};
    std::array<std::string, 2> where;
    const auto compare = [&](double lower, double upper) {
      const auto wanted = static_cast<double>(subject.reference(lower, upper));
      if (lower != upper && wanted < -11000) return;  // the reference underflows
      const double counted = continuous ? 0 : (std::isinf(lower) ? upper : lower) + 1;
      const double size = book.size + std::abs(wanted) + (continuous ? 0 : counted * std::log(counted + 1));
      for (const auto& [single, copies] : {std::pair{false, 1}, {false, 4}, {true, 1}, {true, 4}}) {
        const double found = subject.log_likelihood(lower, upper, single, copies);
        const double error = std::abs(found - wanted) / size;
        if (error <= worst.at(single)) continue;
        worst.at(single) = std::isnan(error) ? infinity : error;
        where.at(single) = fmt::format("from {} to {}: {}, not {}", lower, upper, found, wanted);
      }
    };
    for (const double y : book.points) {
      compare(y, y);
      compare(-infinity, y);
      compare(y, infinity);
      for (double width = continuous ? 1e-4 : 1; width < 3000; width *= continuous ? 1.9 : 4) {
        const bool relative = continuous && subject.family.axis != Axis::real;
        compare(y, y + width * (relative ? y : continuous ? 1 + std::abs(y) / 100 : 1));
      }
    }
    EXPECT_LT(worst[0], 1e-11) << book.family << ", " << book.values << ", " << where[0];
    EXPECT_LT(worst[1], 1e-5) << book.family << ", " << book.values << ", " << where[1];
  }
}

TEST(Densities, AValueCensored40SdIntoATail) {
  const Textbook book = normal(0, 1);
  for (const bool single : {false, true}) {
    EXPECT_NEAR(Single{book}.log_likelihood(-infinity, -40, single), -804.608, 1e-3);
    EXPECT_NEAR(Single{book}.log_likelihood(40, infinity, single), -804.608, 1e-3);
  }
}

TEST(Draws, FollowEachFamilysDistribution) {
  constexpr int count = 4000;
  HostRandom random(1, Purpose::simulate);
  for (const Textbook& book : textbooks()) {
    const Single subject{book};
    std::vector<double> values(count);
    for (double& value : values) value = draw_row(subject.model, subject.parts, 0, random, book.given)[0];
    for (const double y : book.points) {
      const auto wanted = static_cast<double>(count * book.tail(y, false));
      const auto found = static_cast<double>(std::ranges::count_if(values, [&](double value) { return value <= y; }));
      EXPECT_NEAR(found, wanted, 2 + 4.5 * std::sqrt(wanted * (1 - wanted / count))) << book.values << " at " << y;
    }
  }
}

}  // namespace
}  // namespace manychain
