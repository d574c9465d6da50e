// One free parameter: how the chains' unconstrained coordinate stands for it, and its prior there.
#pragma once

#include <string>

#include "host/model/family.hpp"

namespace manychain {

/// value = centre + scale * (the inverse link of the coordinate).
struct Units {
  Link link = Link::identity;
  double centre = 0;
  double scale = 1;

  [[nodiscard]] double value(double coordinate) const;
  /// Infinite at the ends of the link's range, and NaN outside it.
  [[nodiscard]] double coordinate(double value) const;
  /// The log of the derivative of `value`, without the scale.
  [[nodiscard]] double log_slope(double coordinate) const;
};

struct Coordinate {
  std::string name;  ///< Such as "sigma[0]".
  int slot = 0;
  Units units;
  Law law;              ///< Of value^power, with bounds that lie within the parameter's own range.
                        ///< For a partial correlation r, it is that of (1 + r) / 2.
  double power = 1;     ///< 2 for a prior on sigma2, and -2 for one on tau.
  bool chosen = false;  ///< The user gave the prior.

  /// Of the coordinate.
  [[nodiscard]] double quantile(double probability) const;
};

struct CompiledPrior {
  kernels::Prior<double> prior;
  double log_constant = 0;  ///< That makes the kernel's density integrate to 1.
};

/// Throws `InputError` if the law leaves the parameter no room.
CompiledPrior compile_prior(const Coordinate& coordinate);

}  // namespace manychain
