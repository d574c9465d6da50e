// Student's t family: log2 f = its peak - (nu + 1) / 2 log2(1 + z^2), with z = (x - mu) / (sigma sqrt(nu)).
#pragma once

#include "kernels/families/normal.hpp"

namespace manychain::kernels {

struct StudentT : FamilyDefaults {
  static constexpr const char* name = "student-t";
  static constexpr Axis axis = Axis::real;
  static constexpr int slots = 3;
  static constexpr Parameter parameters[slots] = {
      Normal::parameters[0], Normal::parameters[1], {.name = "nu", .link = Link::log, .mean_power = -1, .unit = 3}};
  static constexpr int features = 1;
  static constexpr int constants = 4;
  static constexpr double cost = 2.2;

  static double encode(const double* input, double* feature) {
    feature[0] = input[0];
    return 0;
  }

  /// nu's prior allows Cauchy's tails, and keeps it from the large values that no data tell apart.
  static Law default_prior(int slot, const DataScale& data) {
    return slot == 2 ? Law{Distribution::gamma, {2, 0.1}} : Normal::default_prior(slot, data);
  }

  static double draw(const double* u, double /*given*/, auto& random) {
    const double half = exp(u[2]) / 2;
    return u[0] + exp(u[1] + (log(half) - random.log_gamma(half)) / 2) * random.normal();
  }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T log_width = max(u[1], T(least_log_width<T>));
    const T log_nu = clamp(u[2], -12, 36);
    const T half = T(0.5) * exp(log_nu);
    constant[0] = exp(-log_width - T(0.5) * log_nu);
    constant[1] = -u[0] * constant[0];
    constant[2] = -half - T(0.5);
    constant[3] = half;
    const T errors = stirling_error(half + T(0.5)) - stirling_error(half);
    return half * log2_1p(T(0.5) / half) + (errors - T(0.5) - log_width) * T(log2e) - T(log2_root_two_pi);
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    return sum + constant[2] * log2_1p(square(T(row[0]) * constant[0] + constant[1]));
  }

  /// The two tails together are I(nu / 2, 1 / 2) at 1 / (1 + z^2), whose front is |x - mu| f.
  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T log2_density) {
    const T z = T(end[0]) * constant[0] + constant[1];
    const T at = T(1) / (T(1) + z * z);
    const T ratio = beta_tail_ratio(constant[3], T(0.5), at, z * z * at);
    const T factor = ratio * abs(z) / constant[0];
    const auto far = ratio > T(0);
    const T both = select(far, factor, T(1) + factor * exp2(log2_density));
    return {select(far, log2_density, T(0)), select(z > T(0), T(-0.5), T(0.5)) * both};
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T variance, Lanes<T> u) {
    Normal::from_moments(mean, T(0.7) * variance, u);
    u[2] = T(1.9);
  }
};

}  // namespace manychain::kernels
