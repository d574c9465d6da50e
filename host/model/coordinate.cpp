// Restates a prior in the form that kernels/prior.hpp evaluates.
#include "host/model/coordinate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/model/law.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

using kernels::Argument;
using kernels::Prior;
using kernels::Shape;
using enum Distribution;

/// A law as a shape in z = (x - centre) / scale, with the log constant of z's density.
struct Standard {
  Shape shape = Shape::flat;
  double centre = 0, scale = 1, a = 0, b = 0, log_constant = 0;
};

Standard standard_form(const Law& law) {
  const double log_root_two_pi = std::log(2 * std::numbers::pi) / 2;
  const auto student = [](double degrees, double centre, double scale) -> Standard {
    const double power = (degrees + 1) / 2;
    const double log_constant = log_gamma(power) - log_gamma(degrees / 2) - std::log(std::numbers::pi) / 2;
    return {Shape::student, centre, scale * std::sqrt(degrees), power, 0, log_constant};
  };
  const auto [a, b, c] = law.arguments;
  switch (law.distribution) {
    case normal:
      return {Shape::normal, a, b, 0, 0, -log_root_two_pi};
    case half_normal:
      return {Shape::normal, 0, a, 0, 0, -log_root_two_pi};
    case student_t:
      return student(a, b, c);
    case cauchy:
      return student(1, a, b);
    case half_cauchy:
      return student(1, 0, a);
    case uniform:
      return {Shape::flat, a, b - a};
    case exponential:
      return {Shape::gamma, 0, 1 / a};
    case gamma:
      return {Shape::gamma, 0, 1 / b, a - 1, 0, -log_gamma(a)};
    case inv_gamma:
      return {Shape::inv_gamma, 0, b, -a - 1, 0, -log_gamma(a)};
    case lognormal:
      return {Shape::lognormal, 0, std::exp(a), 0.5 / (b * b), 0, -std::log(b) - log_root_two_pi};
    default:
      return {Shape::beta, 0, 1, a - 1, b - 1, log_gamma(a + b) - log_gamma(a) - log_gamma(b)};
  }
}

/// With a log link, log z is linear in the coordinate, so powers of z need no logarithm and never underflow.
void fold_powers(const Law& law, CompiledPrior& compiled) {
  Prior<double>& prior = compiled.prior;
  const double log_scale = std::log(prior.scale);
  if (prior.shape == Shape::lognormal) {
    const double sd = law.arguments[1];
    compiled.log_constant -= log_scale;
    prior = {.shape = Shape::normal, .scale = prior.power / sd, .shift = log_scale / sd};
  } else if (prior.shape == Shape::gamma || prior.shape == Shape::inv_gamma) {
    prior.slope += prior.a * prior.power;
    compiled.log_constant += prior.a * log_scale;
    prior.a = 0;
  }
}

double coordinate_at(const Coordinate& coordinate, double x) {
  if (coordinate.units.link == Link::correlation) return Units{Link::logit}.coordinate(x);
  if (coordinate.power == 1) return coordinate.units.coordinate(x);
  return std::log(x) / coordinate.power - std::log(coordinate.units.scale);
}

}  // namespace

double Units::value(double coordinate) const {
  if (link == Link::identity) return centre + scale * coordinate;
  if (link == Link::correlation) return std::tanh(coordinate / 2);
  return link == Link::log ? scale * std::exp(coordinate) : 1 / (1 + std::exp(-coordinate));
}

double Units::coordinate(double value) const {
  if (link == Link::identity) return (value - centre) / scale;
  if (link == Link::correlation) return 2 * std::atanh(value);
  return link == Link::log ? std::log(value / scale) : std::log(value / (1 - value));
}

double Units::log_slope(double coordinate) const {
  if (link == Link::identity) return 0;
  if (link == Link::log) return coordinate;
  return coordinate - 2 * kernels::softplus(coordinate) + (link == Link::correlation ? kernels::ln2 : 0);
}

double Coordinate::quantile(double probability) const {
  const double found = coordinate_at(*this, law_quantile(law, power < 0 ? 1 - probability : probability));
  return units.link == Link::identity ? found : std::clamp(found, -300.0, 300.0);
}

CompiledPrior compile_prior(const Coordinate& coordinate) {
  const Law& law = coordinate.law;
  const double mass = law.lower < law.upper ? law_mass(law) : 0;
  if (!(mass > 0))
    throw InputError("the prior gives no probability to the values that " + coordinate.name + " can take");
  const Standard form = standard_form(law);
  const Units& units = coordinate.units;
  CompiledPrior compiled{{.shape = form.shape,
                          .power = coordinate.power,
                          .scale = std::pow(units.scale, coordinate.power) / form.scale,
                          .shift = (units.centre - form.centre) / form.scale,
                          .a = form.a,
                          .b = form.b}};
  Prior<double>& prior = compiled.prior;
  compiled.log_constant = form.log_constant - std::log(mass) + std::log(prior.scale * std::abs(coordinate.power));
  if (units.link == Link::log) {
    prior.argument = Argument::exponential;
    prior.slope = coordinate.power;
    fold_powers(law, compiled);
  } else if (units.link != Link::identity) {
    prior.argument = Argument::logistic;
    prior.slope = 1;
    prior.bend = 2;
    if (prior.shape == Shape::beta) prior = {.slope = form.a + 1, .bend = form.a + form.b + 2};
  }
  const double from = coordinate_at(coordinate, law.lower);
  const double to = coordinate_at(coordinate, law.upper);
  prior.lower = std::min(from, to);
  prior.upper = std::max(from, to);
  return compiled;
}

}  // namespace manychain
