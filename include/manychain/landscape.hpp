// The prior and the posterior over two parameters, on a grid.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "manychain/fit.hpp"

namespace manychain {

struct LandscapeOptions {
  /// Two of "NAME=LO:HI", first x and then y. "NAME=LO:HI:N" sets that axis's points, and "NAME" alone takes a range
  /// that covers the posterior. With none, two components' locations.
  std::vector<std::string> axes;
  int points = 101;  ///< On each axis, both ends included.
};

struct GridAxis {
  std::string name;            ///< Such as "rate[0]".
  std::vector<double> values;  ///< Evenly spaced, in the data's units.
};

/// A density of the two parameters in the data's units, normalised over its whole support and not over the grid.
struct Surface {
  /// [y][x], flat. 0 outside the support, and NaN on an edge where the density has no finite limit.
  std::vector<double> density;
  double mass_in_window = unknown;  ///< The probability of the grid's rectangle, by the trapezoid rule.
};

/// What becomes of the parameters that lie on neither axis.
enum class Others : std::uint8_t {
  none,         ///< There are none, or all are known.
  independent,  ///< They are independent of the two, so they drop out.
  quadrature,   ///< They are integrated out by quadrature.
  sampled,      ///< They are integrated out by importance sampling, or by counting the draws of a fit.
};

struct Landscape {
  std::string family;
  int k = 0;
  std::vector<std::string> columns;
  std::vector<std::string> priors;  ///< As in `Fit`.
  std::int64_t observations = 0;    ///< With none, the posterior is the prior.
  std::int64_t rows_skipped = 0;

  GridAxis x, y;
  Surface prior, posterior;

  Others others = Others::none;
  std::vector<std::string> other_parameters;
  std::string method;      ///< Sentences for the reader on how the other parameters and the labels are handled.
  double error = unknown;  ///< The larger of the two surfaces' estimated errors, as a share of the peak.
  bool converged = true;   ///< False if the posterior cannot be trusted to be the stated model's.
  std::vector<Problem> problems;
};

/// `data` may have columns of no rows. Throws `InputError` on bad input.
Landscape landscape(const Data& data, const Options& options, const LandscapeOptions& how = {});

}  // namespace manychain
