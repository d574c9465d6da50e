// Reduces a fit and its data to what web/mixture.js draws: curves over histograms, sampled labels and scatter plots.
#pragma once

#include "host/files/json.hpp"
#include "manychain/fit.hpp"

namespace manychain {

/// Writes the member "mixture", which is null if there are no observations. `sample` is `sample_of(data, fit)`.
void write_mixture(JsonWriter& json, const Fit& fit, const Options& options, const Data& data, const Data& sample);

/// Columns that get a panel of their own.
inline constexpr std::size_t most_drawn_columns = 6;

}  // namespace manychain
