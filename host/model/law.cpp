// One-dimensional prior distributions, on Boost.Math's special functions.
#include "host/model/law.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

#include "manychain/error.hpp"

namespace manychain {
namespace {

namespace math = boost::math;
namespace policies = boost::math::policies;
using Policy = policies::policy<policies::promote_double<false>, policies::overflow_error<policies::ignore_error>,
                                policies::evaluation_error<policies::ignore_error>>;
using enum Distribution;

struct Entry {
  std::string_view name;
  std::string_view arguments;
  std::string_view signs;  ///< For each argument, '+' if it must be positive.
  bool positive;           ///< Its support starts at 0.
};

/// In the order of `Distribution`.
constexpr std::array<Entry, 11> entries = {{{"normal", "mean, sd", " +", false},
                                            {"student_t", "degrees of freedom, centre, scale", "+ +", false},
                                            {"cauchy", "centre, scale", " +", false},
                                            {"half_normal", "scale", "+", true},
                                            {"half_cauchy", "scale", "+", true},
                                            {"uniform", "lower, upper", "  ", false},
                                            {"exponential", "rate", "+", true},
                                            {"gamma", "shape, rate", "++", true},
                                            {"inv_gamma", "shape, scale", "++", true},
                                            {"lognormal", "mean of the log, sd of the log", " +", true},
                                            {"beta", "a, b", "++", true}}};

/// The standard t distribution's lower tail, or the normal's for infinite degrees of freedom.
double symmetric_tail(double degrees, double z) {
  if (std::isinf(degrees) || std::isinf(z)) return std::erfc(-z / std::numbers::sqrt2) / 2;
  const double far = math::ibeta(degrees / 2, 0.5, degrees / (degrees + z * z), Policy()) / 2;
  return z < 0 ? far : 1 - far;
}

double symmetric_quantile(double degrees, double probability) {
  if (std::isinf(degrees)) return -std::numbers::sqrt2 * math::erfc_inv(2 * probability, Policy());
  double complement = 0;
  const double x = math::ibeta_inv(degrees / 2, 0.5, 2 * std::min(probability, 1 - probability), &complement, Policy());
  return std::copysign(std::sqrt(degrees * complement / x), probability - 0.5);
}

struct Symmetric {
  double degrees, centre, scale;
};

/// The t or normal distribution behind a law that has one.
Symmetric symmetric(const Law& law) {
  const auto [a, b, c] = law.arguments;
  switch (law.distribution) {
    case student_t:
      return {a, b, c};
    case cauchy:
      return {1, a, b};
    case half_normal:
      return {kernels::infinity, 0, a};
    case half_cauchy:
      return {1, 0, a};
    default:
      return {kernels::infinity, a, b};
  }
}

/// P(X > x) if `upper`, and P(X < x) if not, for x within the support.
double tail(const Law& law, double x, bool upper) {
  if (std::isinf(x)) return (x > 0) == upper ? 0 : 1;
  const auto [a, b, unused] = law.arguments;
  const auto gamma_tail = [](double shape, double z, bool above) {
    if (std::isinf(z)) return above ? 0.0 : 1.0;
    return above ? math::gamma_q(shape, z, Policy()) : math::gamma_p(shape, z, Policy());
  };
  switch (law.distribution) {
    case uniform:
      return (upper ? b - x : x - a) / (b - a);
    case exponential:
      return gamma_tail(1, a * x, upper);
    case gamma:
      return gamma_tail(a, b * x, upper);
    case inv_gamma:
      return gamma_tail(a, b / x, !upper);
    case beta:
      return upper ? math::ibeta(b, a, 1 - x, Policy()) : math::ibeta(a, b, x, Policy());
    default:
      const Symmetric form = symmetric(law);
      const double z = ((law.distribution == lognormal ? std::log(x) : x) - form.centre) / form.scale;
      return symmetric_tail(form.degrees, upper ? -z : z);
  }
}

/// The inverse of `tail`.
double inverse_tail(const Law& law, double p, bool upper) {
  const auto [a, b, unused] = law.arguments;
  const auto gamma_inverse = [p](double shape, bool above) {
    return above ? math::gamma_q_inv(shape, p, Policy()) : math::gamma_p_inv(shape, p, Policy());
  };
  switch (law.distribution) {
    case uniform:
      return upper ? b - p * (b - a) : a + p * (b - a);
    case exponential:
      return gamma_inverse(1, upper) / a;
    case gamma:
      return gamma_inverse(a, upper) / b;
    case inv_gamma:
      return b / gamma_inverse(a, !upper);
    case beta:
      return upper ? 1 - math::ibeta_inv(b, a, p, Policy()) : math::ibeta_inv(a, b, p, Policy());
    default:
      const Symmetric form = symmetric(law);
      const double x = form.centre + (upper ? -1 : 1) * form.scale * symmetric_quantile(form.degrees, p);
      return law.distribution == lognormal ? std::exp(x) : x;
  }
}

/// The tail probabilities at a law's bounds, from the side on which they are small and so accurate.
struct Window {
  bool upper;
  double from, to;

  explicit Window(const Law& law)
      : upper(tail(law, law.lower, false) > 0.5), from(tail(law, law.lower, upper)), to(tail(law, law.upper, upper)) {}
};

}  // namespace

Law make_law(std::string_view name, std::span<const double> arguments) {
  const auto* entry = std::ranges::find(entries, name, &Entry::name);
  if (entry == entries.end()) {
    std::string names;
    for (const Entry& known : entries) names += fmt::format("{}{}", names.empty() ? "" : ", ", known.name);
    throw InputError(fmt::format("'{}' is no distribution for this parameter. Choose from: {}", name, names));
  }
  if (arguments.size() != entry->signs.size()) {
    throw InputError(fmt::format("the arguments are {}({})", name, entry->arguments));
  }
  Law law{static_cast<Distribution>(entry - entries.begin())};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    law.arguments[i] = arguments[i];
    if (entry->signs[i] == '+' && arguments[i] <= 0) {
      throw InputError(fmt::format("argument {} of {}({}) must be above 0", i + 1, name, entry->arguments));
    }
  }
  if (entry->positive) law.lower = 0;
  if (law.distribution == beta) law.upper = 1;
  if (law.distribution == uniform) {
    if (arguments[0] >= arguments[1]) throw InputError("uniform(lower, upper) needs lower below upper");
    law.lower = arguments[0];
    law.upper = arguments[1];
  }
  return law;
}

std::string_view law_name(const Law& law) { return entries.at(static_cast<std::size_t>(law.distribution)).name; }
std::size_t law_arity(const Law& law) { return entries.at(static_cast<std::size_t>(law.distribution)).signs.size(); }

double law_mass(const Law& law) {
  const Window window(law);
  return std::abs(window.to - window.from);
}

double law_quantile(const Law& law, double probability) {
  const Window window(law);
  const double p = std::clamp(std::lerp(window.from, window.to, probability), 1e-300, 1 - 1e-16);
  return std::clamp(inverse_tail(law, p, window.upper), law.lower, law.upper);
}

double log_gamma(double x) { return math::lgamma(x, Policy()); }

}  // namespace manychain
