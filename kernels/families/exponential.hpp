// The exponential family: log f = log(rate) - rate y.
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

struct Exponential : FamilyDefaults {
  static constexpr const char* name = "exponential";
  static constexpr Axis axis = Axis::positive;
  static constexpr int slots = 1;
  static constexpr Parameter parameters[slots] = {
      {.name = "rate", .link = Link::log, .units = -1, .location = -1, .spread = -1, .mean_power = -1}};
  static constexpr int features = 1;
  static constexpr int constants = 1;
  static constexpr bool closed_tails = true;

  static double encode(const double* input, double* feature) {
    feature[0] = input[0];
    return 0;
  }

  /// With a mean below half the resolution, a component would gain density from tied zeros alone.
  static Law default_prior(int /*slot*/, const DataScale& data) {
    return {Distribution::lognormal, {-log(data.typical()), 1.5}, 0, 2 / data.resolution};
  }

  static double draw(const double* u, double /*given*/, auto& random) { return exp(random.log_gamma(1) - u[0]); }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T log2_rate = min(u[0], T(-2 * least_log_width<T>)) * T(log2e);
    constant[0] = exp2(log2_rate) * T(log2e);
    return log2_rate;
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    return sum - T(row[0]) * constant[0];
  }

  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T /*log2_density*/) {
    const T hazard = T(end[0]) * constant[0] * T(ln2);
    return hazard_tail(hazard, log2(hazard));
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T /*variance*/, Lanes<T> u) {
    u[0] = -log(max(mean, T(1e-12)));
  }
};

}  // namespace manychain::kernels
