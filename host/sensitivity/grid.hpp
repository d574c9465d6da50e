// Starts on a grid over some parameters, with the others at their moment estimates.
#pragma once

#include "host/landscape/axis.hpp"
#include "host/sampler/target.hpp"

namespace manychain {

/// Throws `InputError` if the grid has more cells than there are chains, or reaches outside the priors.
void check_grid(const Model& model, std::span<const AxisRequest> axes, std::int64_t chains);

/// The chains are dealt evenly to the cells, and start at their centres. The first axis varies fastest.
States grid_starts(const Target& target, std::span<const AxisRequest> axes, std::int64_t chains);

}  // namespace manychain
