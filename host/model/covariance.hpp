// Statements on a joint family's `corr` and `cov`, and the inverse Wishart prior.
#pragma once

#include "host/model/entries.hpp"
#include "host/support/random.hpp"

namespace manychain {

/// `entries_of` for `corr` and `cov`. A value gives each entry a sigma or a correlation; `lkj_corr` gives each pair
/// its beta distribution's arguments; `inv_wishart` gives every entry the degrees of freedom and then the matrix.
std::vector<Entry> matrix_entries(const Model& model, const Statement& statement);

/// Replaces the correlations among these entries, which give values, by the partial correlations that the coordinates
/// stand for. Throws `InputError` unless each component has all or none, and they are possible.
void make_partial(const Model& model, std::span<Entry* const> entries);

/// Adds a coordinate whose prior is inverse Wishart. Its `law` is the marginal for a sigma, and rough for a pair.
void add_wishart_coordinate(Model& model, const Entry& entry);

/// Overwrites the coordinates that have an inverse Wishart prior with a draw from it.
void draw_wishart(const Model& model, HostRandom& random, std::vector<double>& state);

}  // namespace manychain
