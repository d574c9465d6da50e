// What a model knows of a column, and the axis on which the kernels see it.
#pragma once

#include <string>

#include "host/model/profile.hpp"

namespace manychain {

struct ColumnFacts {
  std::string name;
  Profile profile;  ///< In the data's units. An interval counts as its midpoint, and never as a tie.
  Axis axis = Axis::real;
  double centre = 0;  ///< The kernels see (y - centre) / scale, with log y for y on a logarithmic axis.
  double scale = 1;
  DataScale on_axis = {};    ///< Of the values that the kernels see.
  double trials = 1;         ///< Their mean, in a binomial column.
  bool even_trials = false;  ///< Every row has that many.

  [[nodiscard]] double standard(double y) const { return ((is_logarithmic(axis) ? std::log(y) : y) - centre) / scale; }
  [[nodiscard]] double value(double x) const {
    return is_logarithmic(axis) ? std::exp(centre + scale * x) : centre + scale * x;
  }
  /// The log of the derivative of `standard`, at the standardised value x.
  [[nodiscard]] double log_jacobian(double x) const {
    return -std::log(scale) - (is_logarithmic(axis) ? centre + scale * x : 0);
  }
};

/// Chooses the axis's centre and scale from the profile.
ColumnFacts column_facts(std::string name, Axis axis, Profile profile);

}  // namespace manychain
