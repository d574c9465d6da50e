// The Weibull family, on the axis x = log y: with t = shape (x - log scale), log f = log(shape) + t - exp(t).
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

struct Weibull : FamilyDefaults {
  static constexpr const char* name = "weibull";
  static constexpr Axis axis = Axis::ratio;
  static constexpr int slots = 2;
  static constexpr Parameter parameters[slots] = {
      {.name = "shape", .link = Link::log, .spread = -1, .mean_power = -2},
      {.name = "scale", .link = Link::log, .units = 1, .location = 1, .unit_power = -1, .mean_power = 0}};
  static constexpr int features = 1;
  static constexpr int constants = 2;
  static constexpr bool closed_tails = true;
  static constexpr double cost = 1.8;
  static constexpr double sd_at_unit_shape = 1.28255;  ///< Of log y: pi / sqrt(6).

  static double encode(const double* input, double* feature) {
    feature[0] = input[0];
    return 0;
  }

  /// The normal's priors, restated for the location and the width of log y.
  static Law default_prior(int slot, const DataScale& data) {
    if (slot == 1) return {Distribution::lognormal, {data.log_centre + data.log_spread / 2, 2.5 * data.log_spread}};
    return {Distribution::lognormal,
            {log(2 * sd_at_unit_shape / data.log_spread), 1},
            0,
            2 * sd_at_unit_shape / data.log_resolution};
  }

  static double draw(const double* u, double /*given*/, auto& random) {
    return u[1] + random.log_gamma(1) * exp(-u[0]);
  }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T log2_shape = min(u[0], T(-least_log_width<T>)) * T(log2e);
    constant[0] = exp2(log2_shape) * T(log2e);
    constant[1] = -u[1] * constant[0];
    return log2_shape;
  }

  /// It stops short of overflow, so that two components which are both far from a row still compare.
  template <class T>
  MC_INLINE static T hazard(T log2_hazard) {
    return exp2_negative(min(log2_hazard, T(is_single<T> ? 100 : 900)));
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    const T log2_hazard = T(row[0]) * constant[0] + constant[1];
    return sum + (log2_hazard - T(log2e) * hazard(log2_hazard));
  }

  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T /*log2_density*/) {
    const T log2_hazard = T(end[0]) * constant[0] + constant[1];
    return hazard_tail(hazard(log2_hazard), log2_hazard);
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T variance, Lanes<T> u) {
    const T inverse_shape = sqrt(variance) * T(1 / sd_at_unit_shape);
    u[0] = -log(inverse_shape);
    u[1] = mean + T(0.57722) * inverse_shape;
  }
};

}  // namespace manychain::kernels
