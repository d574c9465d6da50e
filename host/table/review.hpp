// Looks over a table that has been read, for signs that it does not hold what the user meant.
#pragma once

#include <array>
#include <cstddef>

#include "host/table/layout.hpp"
#include "host/table/table.hpp"

namespace manychain::tables {

/// Lines that may not have been read as the user meant.
enum Doubt : std::size_t { row_like_comment, other_case, total_row, doubt_kinds };

struct Sighting {
  std::size_t count = 0;
  std::size_t first_line = 0;
};

using Doubts = std::array<Sighting, doubt_kinds>;

/// Fills in `table.notices`. Throws an `InputError` if the last row is the total of the others.
void review(const Layout& layout, const Doubts& doubts, Table& table);

}  // namespace manychain::tables
