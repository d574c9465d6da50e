// A mixture's density and memberships along one column, for any family, through `predict`.
#pragma once

#include <vector>

#include "manychain/predict.hpp"

namespace manychain {

/// The same model with other draws, as one chain. `values` holds the draws one after another, in the order of `names`.
Fit with_draws(const Fit& fit, std::vector<std::string> names, const std::vector<double>& values);

/// The fit with only the draws at these places, each of which is chain * draws + draw.
Fit with_draws_at(const Fit& fit, const std::vector<std::size_t>& places);

/// Where the curves of a column are evaluated: evenly between `low` and `high`, and more closely where `sorted`, some
/// of the data, crowd. All are values that the family can take.
std::vector<double> grid_for(const Fit& fit, const Options& options, double low, double high, bool logarithmic,
                             const std::vector<double>& sorted);

/// The marginal mixture of one column at `grid`, over all of the fit's draws. Where rows differ in their trials or
/// errors, it is the average over those of `sample`.
Prediction curves_of(const Fit& fit, const Options& options, const Data& sample, std::size_t column,
                     const std::vector<double>& grid);

}  // namespace manychain
