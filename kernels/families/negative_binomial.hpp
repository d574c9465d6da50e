// The negative binomial family, with mean mu and variance mu + mu^2 / phi. With S for Stirling's error,
// log f = (y + phi - 1/2) log(1 + y / phi) - (y + phi) log(1 + mu / phi) + y (log mu - 1) + S(y + phi) - S(phi)
// - log y!, in which nothing grows with phi.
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
  static constexpr int features = 2;
  static constexpr int constants = 5;
  static constexpr double cost = 5;

  static double encode(const double* input, double* feature) { return Poisson::encode(input, feature); }

  /// phi's prior runs from far wider than geometric counts to nearly Poisson ones.
  static Law default_prior(int slot, const DataScale& data) {
    return slot == 0 ? Poisson::default_prior(0, data) : Law{Distribution::lognormal, {2, 1.5}};
  }

  static double draw(const double* u, double /*given*/, auto& random) {
    return random.poisson(exp(u[0] - u[1] + random.log_gamma(exp(u[1]))));
  }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T log_phi = clamp(u[1], -27, 40);
    const T phi = exp(log_phi);
    const T odds = exp(u[0] - log_phi);
    const T log2_excess = log2_1p(odds);
    constant[0] = phi;
    constant[1] = T(1) / phi;
    constant[2] = (u[0] - T(1)) * T(log2e) - log2_excess;
    constant[3] = -phi * log2_excess - stirling_error(phi) * T(log2e);
    constant[4] = odds;
    return T(0);
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    const T y(row[0]);
    const T total = y + constant[0];
    const T rising = (total - T(0.5)) * log2_1p(y * constant[1]) + stirling_error(total) * T(log2e);
    return sum + ((y * constant[2] + constant[3]) + (rising + T(row[block_rows])));
  }

  /// P(Y < y) is I(phi, y) at phi / (mu + phi), whose front is y f.
  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T log2_density) {
    const T y(end[0]);
    const T at = T(1) / (T(1) + constant[4]);
    return {log2_density, y * beta_tail_ratio(constant[0], y, at, constant[4] * at)};
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T variance, Lanes<T> u) {
    const T mu = max(mean, T(0.01));
    u[0] = log(mu);
    u[1] = log(mu * mu / max(variance - mu, T(0.2) * mu));
  }
};

}  // namespace manychain::kernels
