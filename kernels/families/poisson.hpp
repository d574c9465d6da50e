// The Poisson family: log f = y log(rate) - rate - log y!.
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

struct Poisson {
  static constexpr const char* name = "poisson";
  static constexpr Axis axis = Axis::counts;
  static constexpr int slots = 1;
  static constexpr Parameter parameters[slots] = {
      {.name = "rate", .link = Link::log, .location = 1, .unit_power = -0.5}};
  static constexpr int features = 2;
  static constexpr int constants = 2;
  static constexpr bool bounded = true;

  static double encode(double y, double* feature) {
    int sign = 0;
    feature[0] = y;
    feature[1] = -::lgamma_r(y + 1, &sign) * log2e;
    return 0;
  }

  static Law default_prior(int /*slot*/, const DataScale& data) {
    return {Distribution::lognormal, {std::log(max(data.centre + data.spread / 2, 0.5)), 1.5}};
  }

  static double draw(const double* u, double /*given*/, auto& random) { return random.poisson(exp(u[0])); }

  template <class T, class Constants>
  MC_INLINE static T prepare(Lanes<T> u, Constants constant) {
    constant[0] = u[0] * T(log2e);
    constant[1] = exp(u[0]) * T(-log2e);
    return T(0);
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    return sum + ((T(row[0]) * constant[0] + constant[1]) + T(row[block_rows]));
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T /*variance*/, Lanes<T> u) {
    u[0] = log(max(mean, T(0.01)));
  }
};

}  // namespace manychain::kernels
