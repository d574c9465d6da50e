// The normal family: log2 f = -log2 sigma - z^2, with z = (x - mu) sqrt(log2(e) / 2) / sigma.
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

struct Normal : FamilyDefaults {
  static constexpr const char* name = "normal";
  static constexpr Axis axis = Axis::real;
  static constexpr int slots = 2;
  static constexpr Parameter parameters[slots] = {
      {.name = "mu", .units = 1, .location = 1, .unit_from = 1, .unit_power = 1, .mean_power = 0},
      {.name = "sigma", .link = Link::log, .units = 1, .spread = 1, .mean_power = 2}};
  static constexpr int features = 1;
  static constexpr int constants = 2;
  static constexpr bool closed_tails = true;
  static constexpr double gain = 0.8493218002880191;  ///< sqrt(log2(e) / 2)

  static double encode(const double* input, double* feature) {
    feature[0] = input[0];
    return -log2_root_two_pi * ln2;
  }

  /// The tails are heavy enough for far or very narrow clusters. Below half the resolution, a component would gain
  /// density from tied values alone.
  static Law default_prior(int slot, const DataScale& data) {
    if (slot == 0) return {Distribution::student_t, {5, data.centre, 2 * data.spread}};
    return {Distribution::lognormal, {std::log(data.spread / 2), 1}, data.resolution / 2};
  }

  static double draw(const double* u, double /*given*/, auto& random) { return u[0] + exp(u[1]) * random.normal(); }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T log2_inverse = max(u[1], T(least_log_width<T>)) * T(-log2e);
    const T slope = exp2(log2_inverse) * T(gain);
    constant[0] = slope;
    constant[1] = -u[0] * slope;
    return log2_inverse;
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    const T z = T(row[0]) * constant[0] + constant[1];
    return sum - z * z;
  }

  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T /*log2_density*/) {
    return normal_tail(T(end[0]) * constant[0] + constant[1]);
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T variance, Lanes<T> u) {
    u[0] = mean;
    u[1] = T(0.5) * log(variance);
  }
};

}  // namespace manychain::kernels
