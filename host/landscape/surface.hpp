// A density at each point of a grid.
#pragma once

#include "host/landscape/marginal.hpp"
#include "manychain/landscape.hpp"

namespace manychain {

/// Returns the error, as a share of the peak.
double fill_surface(const Slice& slice, const GridAxis& x, const GridAxis& y, std::uint64_t key, Surface& surface);

/// Importance weights grow wild where many components overlap. This takes instead the share of the fit's draws, under
/// every labelling, that lies nearest to each point, if that has the smaller error. Returns whether it did.
bool count_draws(const Fit& fit, const Chart& chart, Landscape& result);

}  // namespace manychain
