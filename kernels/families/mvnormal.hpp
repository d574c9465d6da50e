// The multivariate normal family: log2 f = -log2 det L - |z|^2, with z = sqrt(log2(e) / 2) L^-1 (x - mu).
// kernels/correlation.hpp describes its coordinates.
#pragma once

#include "kernels/correlation.hpp"
#include "kernels/families/normal.hpp"

namespace manychain::kernels {

struct MvNormal : Normal {
  static constexpr const char* name = "mvnormal";
  static constexpr bool joint = true;

  static void draw_jointly(const double* u, int columns, auto& random, double* row) {
    double noise[most_joint_columns];
    for (int d = 0; d < columns; ++d) {
      noise[d] = random.normal();
      double left = exp(u[2 * d + 1]);
      row[d] = u[2 * d];
      for (int j = 0; j < d; ++j) {
        double rest = 0;
        row[d] += left * partial_correlation(u[2 * columns + pair_index(columns, j, d)], rest) * noise[j];
        left *= rest;
      }
      row[d] += left * noise[d];
    }
  }

  template <class T>
  MC_INLINE static T prepare_jointly(Lanes<T> u, int columns, Lanes<T> constant) {
    return whiten(u, columns, T(gain), constant);
  }

  template <class T, class Constants, int Count>
  MC_INLINE static void add_log2_densities(T (&sums)[Count], Constants constant, int columns, const Scalar<T>* row) {
    int at = 0;
    MC_NO_UNROLL
    for (int d = 0; d < columns; ++d) {
      const T offset = constant[at++];
      T z[Count];
      MC_UNROLL
      for (T& one : z) one = offset;
      MC_NO_UNROLL
      for (int j = 0; j <= d; ++j) {
        const T coefficient = constant[at++];
        MC_UNROLL
        for (int r = 0; r < Count; ++r) z[r] += coefficient * T(row[j * block_rows + r]);
      }
      MC_UNROLL
      for (int r = 0; r < Count; ++r) sums[r] -= z[r] * z[r];
    }
  }
};

}  // namespace manychain::kernels
