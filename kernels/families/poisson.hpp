// The Poisson family: log f = y log(rate) - rate - log y!.
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

struct Poisson : FamilyDefaults {
  static constexpr const char* name = "poisson";
  static constexpr Axis axis = Axis::counts;
  static constexpr int slots = 1;
  static constexpr Parameter parameters[slots] = {
      {.name = "rate", .link = Link::log, .location = 1, .unit_power = -0.5}};
  static constexpr int features = 2;
  static constexpr int constants = 2;

  static double encode(const double* input, double* feature) {
    feature[0] = input[0];
    feature[1] = -log2_factorial(input[0]);
    return 0;
  }

  static Law default_prior(int /*slot*/, const DataScale& data) {
    return {Distribution::lognormal, {std::log(max(data.centre + data.spread / 2, 0.5)), 1.5}};
  }

  static double draw(const double* u, double /*given*/, auto& random) { return random.poisson(exp(u[0])); }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    constant[0] = u[0] * T(log2e);
    constant[1] = exp(u[0]) * T(-log2e);
    return T(0);
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    return sum + ((T(row[0]) * constant[0] + constant[1]) + T(row[block_rows]));
  }

  /// P(Y >= y) is the incomplete gamma function P(y, rate), whose front is y f.
  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T log2_density) {
    const T y(end[0]);
    return {log2_density, -y * gamma_tail_ratio(y, constant[1] * T(-ln2))};
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T /*variance*/, Lanes<T> u) {
    u[0] = log(max(mean, T(0.01)));
  }
};

}  // namespace manychain::kernels
