// Draws made to order, the same on every platform.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>

#include "manychain/draws.hpp"

namespace manychain::test {

/// SplitMix64.
struct Random {
  std::uint64_t state = 0;

  std::uint64_t bits() {
    std::uint64_t mixed = state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31U);
  }
  double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
};

/// Names are p0, p1 and so on. `value(chain, draw, name)` is called chain by chain, and draw by draw within a chain.
Draws make_draws(std::size_t chains, std::size_t draws, std::size_t names, auto value) {
  Draws made{.names = {}, .chains = chains, .draws = draws, .values = Buffer<double>(chains * draws * names)};
  for (std::size_t name = 0; name < names; ++name) made.names.push_back("p" + std::to_string(name));
  for (std::size_t name = 0; name < names; ++name) {
    for (std::size_t chain = 0; chain < chains; ++chain) {
      for (std::size_t draw = 0; draw < draws; ++draw) made.row(draw, name)[chain] = value(chain, draw, name);
    }
  }
  return made;
}

/// A converged independence sampler that rejects with this chance. Its parameters are normal, skewed, heavy-tailed
/// and bimodal in turn.
inline Draws converged_draws(Random& random, std::size_t chains, std::size_t draws, std::size_t names,
                             double rejection) {
  double state = 0;
  return make_draws(chains, draws, names, [&](std::size_t, std::size_t draw, std::size_t name) {
    if (draw > 0 && random.uniform() < rejection) return state;
    if (name % 4 == 0) return state = random.normal();
    const double u = random.uniform();
    if (name % 4 == 1) return state = -std::log(u);
    return state = name % 4 == 2 ? 1 / u : u + (u < 0.03 ? -50 : 0);
  });
}

}  // namespace manychain::test
