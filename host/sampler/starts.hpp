// Where chains start.
#pragma once

#include <string_view>

#include "host/modes/search.hpp"

namespace manychain {

/// Chains in each superchain: about 32 superchains, of at least 4 chains where there are enough.
std::int64_t superchain_size(std::int64_t chains);

/// Whether `--init` gives values, not a keyword.
bool gives_values(std::string_view init);

/// Throws `InputError` if `init` is no keyword and no valid values.
void check_init(const Model& model, std::string_view init);

/// The start that `--init VALUES` gives, with what it leaves out estimated from the data.
State given_start(const Target& target, std::string_view values);

/// `count` starts of the kind that `--init` names, with their labels as given or drawn.
std::vector<State> draw_starts(const Target& target, const Modes& modes, std::string_view init, std::size_t count,
                               HostRandom& random);

/// A draw from the normal approximation at one of the members, chosen by weight.
State near_a_mode(const Model& model, std::span<const Member> modes, double boldness, HostRandom& random);

}  // namespace manychain
