// Labels at the modes: which labellings the priors favour, and the order in which chains keep exchangeable components.
#pragma once

#include "host/sampler/target.hpp"

namespace manychain {

/// A state near a mode, with rough figures that need no derivatives.
struct Sketch {
  Parts parts;
  Parts sds;
  double log_density = 0;
  double log_mass = 0;
};

Sketch sketch(const Target& target, const State& state, double log_density);

/// Exchanges components while that raises the prior.
State best_labelling(const Model& model, State state);

/// Where priors differ by component, labellings are different modes. Adds those within `margin` of the best log mass,
/// trying the neighbours of up to `most` sketches, and keeps the list sorted by mass.
void add_labellings(const Target& target, double margin, std::size_t most, int threads, std::vector<Sketch>& sketches);

/// Sorting by location cuts a mode in two where locations overlap. This is the location, unless another linear key
/// keeps the components clearly further apart.
std::vector<double> choose_key(const Model& model, std::span<const Sketch> sketches);

}  // namespace manychain
