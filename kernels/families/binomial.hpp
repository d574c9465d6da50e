// The binomial family, on the axis of y / n: log f = y log p + (n - y) log(1 - p) + log(n choose y).
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

struct Binomial : FamilyDefaults {
  static constexpr const char* name = "binomial";
  static constexpr Axis axis = Axis::counts;
  static constexpr Given given = Given::trials;
  static constexpr int slots = 1;
  static constexpr Parameter parameters[slots] = {
      {.name = "p", .link = Link::logit, .location = 1, .mean_power = 0, .unit = 2.5}};
  static constexpr int features = 5;
  static constexpr int constants = 2;
  static constexpr int successes = 2 * block_rows, failures = 3 * block_rows, log2_ways = 4 * block_rows;

  static double encode(const double* input, double* feature) {
    const double n = feature[1] = input[1];
    const double y = feature[2] = std::round((feature[0] = input[0]) * n);
    feature[3] = n - y;
    feature[4] = log2_factorial(n) - log2_factorial(y) - log2_factorial(n - y);
    return 0;
  }

  static Law default_prior(int /*slot*/, const DataScale& /*data*/) { return {Distribution::beta, {1, 1}}; }

  static double draw(const double* u, double trials, auto& random) {
    return random.binomial(trials, 1 / (1 + exp(-u[0])));
  }

  template <class T>
  MC_INLINE static T prepare(Lanes<T> u, Lanes<T> constant) {
    const T shortfall = log2_1p(exp(-abs(u[0])));
    constant[0] = min(u[0], T(0)) * T(log2e) - shortfall;
    constant[1] = min(-u[0], T(0)) * T(log2e) - shortfall;
    return T(0);
  }

  template <class T>
  MC_INLINE static T add_log2_density(T sum, const T* constant, const Scalar<T>* row) {
    return sum + (T(row[successes]) * constant[0] + (T(row[failures]) * constant[1] + T(row[log2_ways])));
  }

  /// P(Y >= y) is I(y, n - y + 1) at p, whose front is y (1 - p) f.
  template <class T>
  MC_INLINE static Scaled<T> tail(const T* constant, const Scalar<T>* end, T log2_density) {
    const T y(end[successes]);
    return {log2_density + constant[1],
            -y * beta_tail_ratio(y, T(end[failures] + 1), exp2(constant[0]), exp2(constant[1]))};
  }

  template <class T>
  MC_INLINE static void from_moments(T mean, T /*variance*/, Lanes<T> u) {
    const T p = clamp(mean, 1e-5, 1 - 1e-5);
    u[0] = log(p / (T(1) - p));
  }
};

}  // namespace manychain::kernels
