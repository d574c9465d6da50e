// One-dimensional prior distributions: their names, checks, probabilities and quantiles.
#pragma once

#include <span>
#include <string_view>

#include "host/model/family.hpp"

namespace manychain {

/// Checks the name and the arguments, and sets the bounds to the distribution's support. Throws `InputError`.
Law make_law(std::string_view name, std::span<const double> arguments);

std::string_view law_name(const Law& law);
std::size_t law_arity(const Law& law);

/// The probability between the law's bounds, before truncation to them.
double law_mass(const Law& law);

/// Of the law truncated to its bounds.
double law_quantile(const Law& law, double probability);

/// log |Gamma(x)|, safe on any thread.
double log_gamma(double x);

}  // namespace manychain
