// Simulated rows, and the columns of a model that has no data.
#pragma once

#include "host/model/state.hpp"

namespace manychain {

/// Columns that give the default priors for centre 0 (1 for a positive family) and scale 1. They are named "y", or
/// "y0", "y1" and so on.
std::vector<ColumnFacts> unit_columns(const Family& family, std::size_t count = 1);

/// One value for each column from this component, in the data's units, neither rounded nor truncated. `given` is the
/// row's trials under the binomial family, and its standard error in a model that has one.
std::vector<double> draw_row(const Model& model, const Parts& parts, int component, HostRandom& random,
                             double given = 0);

}  // namespace manychain
