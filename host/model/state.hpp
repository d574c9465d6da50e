// Single states of a model: from and to parts, from the prior, and from the values that users give.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "host/model/model.hpp"
#include "host/support/random.hpp"

namespace manychain {

/// Unconstrained coordinates, as `kernels::Mixture` lays them out.
using State = std::vector<double>;
using Parts = std::vector<double>;

Parts parts_of(const Model& model, State state);
State state_of(const Model& model, Parts parts);

/// Sorts each group of exchangeable components by the key.
State sorted_state(const Model& model, std::span<const double> key, State state);

/// The key that sorts components by the first column's location.
std::vector<double> location_key(const Model& model);

/// As the kernels compute it, without `Model::log_prior_constant`.
double log_prior_of(const Model& model, State state);

State draw_prior(const Model& model, HostRandom& random);

/// Moves coordinates that lie outside their priors' bounds to just inside.
void pull_within_bounds(const Model& model, State& state);

/// Reads values such as "w=[0.4,0.6] mu=[120,200]". Parts that are neither given nor known are NaN. Throws
/// `InputError`, naming `option`, for a value that is impossible or, if `within_priors`, outside its prior.
Parts parse_parts(const Model& model, std::string_view text, std::string_view option, bool within_priors);

}  // namespace manychain
