// Correlation and covariance matrices in unconstrained coordinates. After each column's mu and log sigma, a component
// has one coordinate for each pair of columns i < j, by rows: 2 atanh of their partial correlation given the columns
// before i. Any values of these make a positive-definite matrix.
#pragma once

#include "kernels/families/family.hpp"

namespace manychain::kernels {

inline constexpr int most_joint_columns = 8;

MC_INLINE constexpr int pair_count(int columns) { return columns * (columns - 1) / 2; }
MC_INLINE int pair_index(int columns, int i, int j) { return i * (2 * columns - i - 3) / 2 + j - 1; }

/// Sets `rest` to sqrt(1 - r^2), which keeps its digits as r nears 1.
template <class T>
MC_INLINE T partial_correlation(T u, T& rest) {
  const T half = exp(T(-0.5) * abs(u));
  const T inverse = T(1) / (T(1) + half * half);
  rest = T(2) * half * inverse;
  const T size = (T(1) - half * half) * inverse;
  return select(u < T(0), -size, size);
}

/// From correlations to their coordinates, in place. A matrix that is not positive definite gives some that are not
/// finite, unless `most` holds each partial correlation below 1.
template <class T>
MC_CALL void correlations_to_coordinates(Lanes<T> pairs, int columns, T most) {
  for (int given = 0; given < columns; ++given) {
    for (int j = given + 1; j < columns; ++j) {
      T& r = pairs[pair_index(columns, given, j)];
      r = select(r > most, most, select(r < -most, -most, r));
    }
    for (int i = given + 1; i < columns; ++i) {
      for (int j = i + 1; j < columns; ++j) {
        const T a = pairs[pair_index(columns, given, i)];
        const T b = pairs[pair_index(columns, given, j)];
        T& r = pairs[pair_index(columns, i, j)];
        r = (r - a * b) / sqrt((T(1) - a * a) * (T(1) - b * b));
      }
    }
  }
  for (int at = 0; at < pair_count(columns); ++at) pairs[at] = log((T(1) + pairs[at]) / (T(1) - pairs[at]));
}

/// The inverse, in place.
template <class T>
MC_CALL void coordinates_to_correlations(Lanes<T> pairs, int columns) {
  T unused;
  for (int at = 0; at < pair_count(columns); ++at) pairs[at] = partial_correlation(pairs[at], unused);
  for (int given = columns - 3; given >= 0; --given) {
    for (int i = given + 1; i < columns; ++i) {
      for (int j = i + 1; j < columns; ++j) {
        const T a = pairs[pair_index(columns, given, i)];
        const T b = pairs[pair_index(columns, given, j)];
        T& r = pairs[pair_index(columns, i, j)];
        r = r * sqrt((T(1) - a * a) * (T(1) - b * b)) + a * b;
      }
    }
  }
}

/// Where row d of `whiten`'s result starts.
MC_INLINE constexpr int whitening_row(int d) { return d * (d + 3) / 2; }

/// Writes `gain` L^-1 (x - mu), where L is the covariance's Cholesky factor: by row, an offset and then the
/// coefficients up to the diagonal. Returns -log2 det L.
template <class T>
MC_HEAVY T whiten(Lanes<T> u, int columns, T gain, Lanes<T> rows) {
  T log2_peak(0);
  MC_NO_UNROLL
  for (int d = 0; d < columns; ++d) {
    const Lanes<T> row = rows + whitening_row(d);
    const T log2_inverse = max(u[2 * d + 1], T(least_log_width<T>)) * T(-log2e);
    const T slope = gain * exp2(log2_inverse);
    row[0] = -u[2 * d] * slope;
    T left(1);  // the length of what remains of this row of the correlations' factor
    MC_NO_UNROLL
    for (int j = 0; j < d; ++j) {
      T rest;
      const T entry = left * partial_correlation(u[2 * columns + pair_index(columns, j, d)], rest);
      left *= rest;
      row[1 + j] = T(0);
      for (int i = 0; i < j + 2; ++i) row[i] -= entry * rows[whitening_row(j) + i];
    }
    row[1 + d] = slope;
    const T inverse = T(1) / left;
    for (int i = 0; i < d + 2; ++i) row[i] *= inverse;
    log2_peak += log2_inverse + log2(inverse);
  }
  return log2_peak;
}

/// trace(Psi Sigma^-1), less what it would be with no correlation. `factor` is Psi's Cholesky factor, packed by rows.
template <class T>
MC_HEAVY T correlated_trace(Lanes<T> u, int columns, const Scalar<T>* factor) {
  T rows[whitening_row(most_joint_columns)];
  whiten(u, columns, T(1), {rows, 1});
  T trace(0);
  MC_NO_UNROLL
  for (int d = 0; d < columns; ++d) {
    const T inverse = exp(-max(u[2 * d + 1], T(least_log_width<T>)));
    MC_NO_UNROLL
    for (int c = 0; c <= d; ++c) {
      T entry(0);
      for (int j = c; j <= d; ++j) entry += rows[whitening_row(d) + 1 + j] * T(factor[j * (j + 1) / 2 + c]);
      trace += square(entry) - square(inverse * T(factor[d * (d + 1) / 2 + c]));
    }
  }
  return trace;
}

}  // namespace manychain::kernels
