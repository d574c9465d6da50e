// Settles which prior each of a model's entries gets: the user's, or the default.
#pragma once

#include "host/model/model.hpp"

namespace manychain {

/// Fills in a model's arrays, coordinates and `prior_text`, given its family, columns and sizes. Where statements
/// overlap, the one with more indices wins, and then the later one. Throws `InputError`.
void assign_priors(Model& model, const std::vector<std::string>& texts);

}  // namespace manychain
