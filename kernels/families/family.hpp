// What a family states about itself. Each family is one file, listed in all.hpp, with:
//
//   name, axis, parameters   as below
//   features, constants      numbers for each column: of a row, and of a component in the observation loop
//   bounded                  whether `add_log2_density` never adds a positive number
//   encode                   host: a standardised value's features; returns the part of its log density left out
//   default_prior            host: a parameter's prior, given the data's scale
//   prepare                  a component's constants from its coordinates; returns log2 of its normaliser
//   add_log2_density         adds the rest of one row's log2 density, whose feature f is at row[f * block_rows]
//   from_moments             coordinates that give about this mean and variance of the first feature
#pragma once

#include "kernels/job.hpp"

namespace manychain::kernels {

/// How values are standardised.
enum class Axis : std::uint8_t {
  real,    ///< (y - centre) / scale
  counts,  ///< Whole numbers from 0, as they are.
};

enum class Link : std::uint8_t { identity, log, logit };

struct Parameter {
  const char* name = "";
  Link link = Link::identity;
  int units = 0;          ///< The power of the data's scale that it carries. An identity link carries the centre too.
  double location = 0;    ///< Its coordinate's coefficient in an increasing function of the component's location.
  double spread = 0;      ///< The same for the logarithm of its width; 1 marks the scale that --equal-scale shares.
  int unit_from = 0;      ///< `Slot::unit_slot`, within a column.
  double unit_power = 0;  ///< As in `Slot`.
  double mean_power = 1;  ///< As in `Slot`.
};

enum class Distribution : std::uint8_t {
  normal,
  student_t,
  cauchy,
  half_normal,
  half_cauchy,
  uniform,
  exponential,
  gamma,
  inv_gamma,
  lognormal,
  beta,
};

/// A prior as users write it: Stan's arguments, in the data's units, and the bounds of T[lower, upper].
struct Law {
  Distribution distribution = Distribution::normal;
  double arguments[3] = {};
  double lower = -infinity;
  double upper = infinity;
};

/// Robust summaries of one column, which scale the default priors.
struct DataScale {
  double centre = 0;
  double spread = 1;
  double resolution = 0;  ///< The step between values, if some are tied.
};

/// Inverse widths stop here, so that their squares stay finite. A component so narrow holds no row either way.
template <class T>
inline constexpr double least_log_width = is_single<T> ? -27 : -230;

}  // namespace manychain::kernels
