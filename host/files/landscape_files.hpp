// A landscape as JSON, as text for people, and as CSV.
#pragma once

#include "host/files/json.hpp"
#include "manychain/landscape.hpp"

namespace manychain {

/// Without `surfaces`, all but the two grids of densities.
void write_members(JsonWriter& json, const Landscape& landscape, bool surfaces = true);

/// With both surfaces shaded in characters.
std::string summary_text(const Landscape& landscape);

/// One row for each point of the grid.
std::string landscape_csv(const Landscape& landscape);

}  // namespace manychain
