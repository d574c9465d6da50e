// Finds the posterior's modes from many starts.
#pragma once

#include "host/compress/ladder.hpp"
#include "host/modes/guesses.hpp"
#include "host/modes/polish.hpp"

namespace manychain {

struct Search {
  Target target;  ///< In double precision.
  const Digest* digest = nullptr;
  std::uint64_t key = 0;
  int threads = 1;
  bool brief = false;  ///< One of many small problems: try fewer starts.
};

struct Modes {
  std::vector<Peak> peaks;   ///< By falling mass, each sorted by the key. Never empty.
  std::vector<double> key;   ///< The order in which exchangeable components overlap least.
  bool unreachable = false;  ///< A mode with mass is too narrow for double precision.

  /// The normal approximations of up to `most` modes that have more than negligible mass, weighted by it.
  [[nodiscard]] std::vector<Member> massive(std::size_t most, double within = 12) const;
  /// The highest interior mode, if there is one.
  [[nodiscard]] const Peak* map() const;
};

Modes find_modes(const Search& search);

/// How many climbs a search affords: each takes some 30 gradients.
std::size_t affordable_climbs(const Search& search);

/// Climbs from those of the states that no known mode explains, at most `most` of them, and adds the new modes.
void add_modes(const Search& search, std::vector<State> states, std::size_t most, Modes& modes);

/// Runs EM from each of the moments, in place, and returns the states.
States run_em(const Target& target, std::vector<Moments>& starts, int iterations, int threads);

/// Estimates from the moments of equal shares of the data.
State moment_estimate(const Target& target);

}  // namespace manychain
