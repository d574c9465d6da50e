// The gamma family, on the axis x = log y: with t = log(y / mean), log f = shape (1 + t - exp(t)) + its peak.
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

struct Gamma : FamilyDefaults {
  static constexpr const char* name = "gamma";
  static constexpr Axis axis = Axis::ratio;
  static constexpr int slots = 2;
  static constexpr Parameter parameters[slots] = {
      {.name = "shape", .link = Link::log, .location = 1, .spread = -0.5, .mean_power = -1, .unit = 1.4},
      {.name = "rate", .link = Link::log, .units = -1, .location = -1, .unit_power = -0.5, .mean_power = 0, .base = 0}};
  static constexpr int features = 2;
  static constexpr int constants = 3;

  static double encode(const double* input, double* feature) {
    feature[0] = input[0];
    feature[1] = std::exp(input[0]);
    return 0;
  }

  /// The shape at which log y has about this variance.
  template <class T>
  MC_INLINE static T shape_for(T variance) {
    const T twice = variance + variance;
    return (T(1) + sqrt(T(1) + twice * (T(1) + variance / (variance + T(4))))) / twice;
  }

  /// The normal's prior for a width, restated for a shape that goes as its inverse square. Below a shape of 0.02,
  /// values start to underflow to 0.
  static Law default_prior(int slot, const DataScale& data) {
    const double log_shape = log(shape_for(square(data.log_spread / 2)));
    const double least = min(0.02, exp(log_shape) / 20);
    if (slot == 0) return {Distribution::lognormal, {log_shape, 2}, least, 4 / square(data.log_resolution)};
    return {Distribution::lognormal, {log_shape - log(data.typical()), std::hypot(2, min(2 * data.log_spread, 3.0))}};
  }

  static double draw(const double* u, double /*given*/, auto& random) { return random.log_gamma(exp(u[0])) - u[1]; }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T log_shape = clamp(u[0], least_log_width<T>, -2 * least_log_width<T>);
    const T log_inverse_mean = min(u[1], T(-2 * least_log_width<T>)) - log_shape;
    const T shape = exp(log_shape);
    constant[0] = shape * T(log2e);
    constant[1] = -constant[0] * exp(log_inverse_mean);
    constant[2] = constant[0] * log_inverse_mean + constant[0];
    return (T(0.5) * log_shape - stirling_error(shape)) * T(log2e) - T(log2_root_two_pi);
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    return sum + (T(row[0]) * constant[0] + (T(row[block_rows]) * constant[1] + constant[2]));
  }

  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T log2_density) {
    return {log2_density, gamma_tail_ratio(constant[0] * T(ln2), T(end[block_rows]) * constant[1] * T(-ln2))};
  }

  /// The mean of log y is digamma(shape) - log rate, and digamma(a) is about log(a + 1/2) - 1 / a.
  template <class T>
  MC_INLINE static void from_moments(T mean, T variance, Lanes<T> u) {
    const T shape = shape_for(variance);
    u[0] = log(shape);
    u[1] = log(shape + T(0.5)) - T(1) / shape - mean;
  }
};

}  // namespace manychain::kernels
