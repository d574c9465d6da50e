// Each reported quantity's prior, for drawing beside its posterior.
#pragma once

#include <string_view>
#include <vector>

#include "host/model/model.hpp"

namespace manychain {

struct PriorCurves {
  Model model;
  /// [quantity]: sorted draws. Empty unless some quantity's prior is joint, and so has no law of its own.
  std::vector<std::vector<double>> draws;
};

PriorCurves prior_curves(Model model);

/// The prior probability that the quantity lies between two values; unknown for a correlation under `inv_wishart`.
double prior_mass(const PriorCurves& priors, std::size_t quantity, double from, double to);

}  // namespace manychain
