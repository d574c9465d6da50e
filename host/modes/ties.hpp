// Modes in which components sit on tied values, held off zero width by their prior alone.
#pragma once

#include "host/modes/search.hpp"

namespace manychain {

/// Adds such modes where they are too narrow for the general search. If one that could hold mass is too narrow even for
/// double precision, sets `Modes::unreachable`.
void add_tie_modes(const Search& search, Modes& modes);

}  // namespace manychain
