// Membership and density of new points, under a fit's posterior.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "manychain/run.hpp"

namespace manychain {

struct PredictOptions {
  /// Posterior draws to use, evenly spread over the chains. By default all of them, unless the points are so many
  /// that fewer must serve.
  std::optional<std::int64_t> draws;
  bool curves = false;  ///< Also give the density's interval, and each component's part of the density.
  int threads = 0;      ///< 0 takes every core.
  Progress progress = {};
};

/// A posterior mean with its central 90% interval, at each point.
struct Band {
  std::vector<double> mean, q5, q95;
};

/// Every row has an entry, in order. One that lacks a value has NaN, and the label -1. Components are numbered as in
/// the fit.
struct Prediction {
  std::vector<Column> points;                  ///< In the order of the fit's columns.
  Band density;                                ///< The predictive density. It has an interval only under `curves`.
  std::vector<Band> membership;                ///< [component]: P(component | x).
  std::vector<std::vector<double>> likeliest;  ///< [component][point]: the share of draws in which it is likeliest.
  std::vector<int> label;                      ///< The component of highest mean membership.
  std::vector<Band> component_density;         ///< [component]: w f(x). Empty unless `curves` is set.

  std::int64_t draws = 0;  ///< That each figure rests on.
  /// Many points of one column are interpolated between exact ones. This is the largest error in a mean membership,
  /// or relative error in a density above a thousandth of the highest, that the checks between those found; 0 if every
  /// point is exact.
  double interpolation_error = 0;
  bool converged = false;         ///< The fit's verdict.
  std::vector<Problem> problems;  ///< The fit's, and the prediction's own.

  [[nodiscard]] std::size_t size() const { return label.size(); }
};

/// `fit` came from `options` and `data`. The columns of `points` are matched to the fit's by name; a single column
/// needs none. Throws `CellError` for a value that the family cannot take, and `InputError` for other faults.
Prediction predict(const Fit& fit, const Options& options, const Data& data, const Data& points,
                   const PredictOptions& how = {});

inline Prediction predict(const Run& run, const Data& points, const PredictOptions& how = {}) {
  return predict(run.fit, run.options, run.data, points, how);
}

}  // namespace manychain
