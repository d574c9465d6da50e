// A study of starting values as JSON, as text for people, and as CSV.
#pragma once

#include "host/files/json.hpp"
#include "host/files/text.hpp"
#include "manychain/sensitivity.hpp"

namespace manychain {

void write_members(JsonWriter& json, const Sensitivity& study);
std::string summary_text(const Sensitivity& study);

/// Places in `Sensitivity::modes`: the few that hold most mass or most chains.
std::vector<std::size_t> modes_to_show(const Sensitivity& study);

/// The tables that the terminal and the report share. The first row is the header.
std::vector<TextRow> start_rows(const Sensitivity& study);
std::vector<TextRow> attractor_rows(const Sensitivity& study);  ///< The heaviest modes and the fullest traps.

std::string starts_csv(const Sensitivity& study);  ///< One row for each kind of start.
std::string chains_csv(const Sensitivity& study);  ///< One row for each chain.

}  // namespace manychain
