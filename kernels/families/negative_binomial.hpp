// The negative binomial family, with mean mu and variance mu + mu^2 / phi. With r = (y + phi) / (mu + phi) and S for
// Stirling's error, log f = (phi - 1/2) log r + y log(r mu / y) + S(y + phi) + (y log y - y - log y!) - S(phi)
// - log(1 + mu / phi) / 2. No term grows with phi, or with y and mu together.
#pragma once

#include "kernels/families/poisson.hpp"

namespace manychain::kernels {

struct NegativeBinomial : FamilyDefaults {
  static constexpr const char* name = "negative-binomial";
  static constexpr Axis axis = Axis::counts;
  static constexpr int slots = 2;
  static constexpr Parameter parameters[slots] = {
      {.name = "mu", .link = Link::log, .location = 1, .unit_from = 1, .unit_power = -0.3},
      {.name = "phi", .link = Link::log, .mean_power = -1, .unit = 2.5}};
  static constexpr int features = 3;
  static constexpr int constants = 3;
  static constexpr double cost = 5;

  static double encode(const double* input, double* feature) {
    const double y = feature[0] = input[0];
    feature[1] = y > 0 ? y : 1;  // for a logarithm that y multiplies
    feature[2] = y * (std::log2(feature[1]) - log2e) - log2_factorial(y);
    return 0;
  }

  /// phi's prior runs from far wider than geometric counts to nearly Poisson ones.
  static Law default_prior(int slot, const DataScale& data) {
    return slot == 0 ? Poisson::default_prior(0, data) : Law{Distribution::lognormal, {2, 1.5}};
  }

  static double draw(const double* u, double /*given*/, auto& random) {
    return random.poisson(exp(u[0] - u[1] + random.log_gamma(exp(u[1]))));
  }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T mu = constant[0] = exp(clamp(u[0], -40, 40));
    const T phi = constant[1] = exp(clamp(u[1], -27, 40));
    constant[2] = T(-0.5) * log2_1p(mu / phi) - stirling_error(phi) * T(log2e);
    return T(0);
  }

  /// Both logarithms are of the larger number over the smaller, which keeps their digits near 0 and far from it.
  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    const T y(row[0]);
    const T mu = constant[0];
    const T phi = constant[1];
    const T gap = abs(y - mu);
    const T first = log2_1p(gap / (min(y, mu) + phi));
    const T second = log2_1p(gap * phi / (y * mu + phi * min(T(row[block_rows]), mu)));
    const T both = (phi - T(0.5)) * first - y * second;
    return sum +
           (select(y > mu, both, -both) + stirling_error(y + phi) * T(log2e) + (constant[2] + T(row[2 * block_rows])));
  }

  /// P(Y < y) is I(phi, y) at phi / (mu + phi), whose front is y f.
  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T log2_density) {
    const T y(end[0]);
    const T inverse = T(1) / (constant[0] + constant[1]);
    return {log2_density, y * beta_tail_ratio(constant[1], y, constant[1] * inverse, constant[0] * inverse)};
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T variance, Lanes<T> u) {
    const T mu = max(mean, T(0.01));
    u[0] = log(mu);
    u[1] = log(mu * mu / max(variance - mu, T(0.2) * mu));
  }
};

}  // namespace manychain::kernels
