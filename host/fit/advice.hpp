// Problems that lie in the model and the data, not in the chains.
#pragma once

#include <optional>

#include "host/sampler/burn_in.hpp"
#include "manychain/fit.hpp"

namespace manychain {

/// Whether tied values and a scale prior that reaches zero give the posterior infinite mass.
std::optional<Problem> find_impropriety(const Model& model);

/// Adds `ties`, `prior-bound`, `correlated` and `collinear` advice. `sample` holds draws of the posterior.
void add_advice(const Fitting& run, const States& sample, std::vector<Problem>& problems);

}  // namespace manychain
