// A benchmark's results as a table for people, as JSON and as CSV.
#pragma once

#include <string>

#include "host/files/json.hpp"
#include "manychain/bench.hpp"

namespace manychain {

std::string summary_text(const Bench& bench);

void write_members(JsonWriter& json, const Bench& bench);

/// A line for each row. A figure's column holds its median, and is followed by NAME_least and NAME_most.
std::string bench_csv(const Bench& bench);

}  // namespace manychain
