// Reduces any number of draws to the data of web/draws.js: histograms, pairs, traces and ranks.
#pragma once

#include "host/files/json.hpp"
#include "host/report/prior_curves.hpp"
#include "manychain/fit.hpp"

namespace manychain {

/// Each writes the members "parameters", the table, and "draws". The priors may be null.
void write_draws_figures(JsonWriter& json, const Diagnosis& diagnosis, const Draws& draws);
void write_draws_figures(JsonWriter& json, const Fit& fit, const PriorCurves* priors);

/// One name's values at these places, where a place is chain * draws + draw.
std::vector<double> values_at(const Draws& draws, std::size_t name, const std::vector<std::size_t>& places);

}  // namespace manychain
