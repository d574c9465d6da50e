// The library's entry points for simulated data.
#include "manychain/simulate.hpp"

#include <fmt/core.h>

#include "host/simulate/simulator.hpp"
#include "manychain/error.hpp"

namespace manychain {

void simulate(const Design& design, const Options& options, std::int64_t groups,
              const std::function<void(Simulation)>& each) {
  if (groups < 1 || groups > 1'000'000'000) {
    throw InputError(fmt::format("--groups must lie between 1 and 1e9, not {}", groups));
  }
  const Simulator simulator(design, options);
  for (std::int64_t group = 0; group < groups; ++group) {
    if (options.progress) options.progress("groups", static_cast<double>(group) / static_cast<double>(groups));
    Simulation simulation = simulator.draw(mix_key(mix_key(0, options.seed), group));
    simulation.group = group;
    each(std::move(simulation));
  }
}

Simulation simulate(const Design& design, const Options& options) {
  Simulation first;
  simulate(design, options, 1, [&first](Simulation simulation) { first = std::move(simulation); });
  return first;
}

}  // namespace manychain
