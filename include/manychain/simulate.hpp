// Data drawn from a mixture.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "manychain/data.hpp"
#include "manychain/options.hpp"

namespace manychain {

/// What data to draw. The model and the seed are in `Options`, where a `k` of 0 is read from `truth`, or else is 2.
struct Design {
  std::int64_t n = 0;  ///< Rows.
  /// Every parameter, as in "w=[0.4,0.6] mu=[120,200] sigma=[30,20]". If empty, each data set has its own, drawn from
  /// the prior; the default priors are then those for centre 0 (1 for a positive family) and scale 1.
  std::optional<std::string> truth;
  std::optional<int> columns;          ///< By default as many as `truth` has, or one.
  std::optional<std::int64_t> trials;  ///< Of each row, for the binomial family.
};

struct Simulation {
  std::int64_t group = 0;
  Data data;                       ///< The column is "y", or they are "y0", "y1", ...
  std::vector<int> component;      ///< That each row came from.
  std::vector<std::string> names;  ///< Of the parameters.
  std::vector<double> truth;
};

/// Calls `each` for every group, in order. A group's data depend on its number, and not on how many there are. Throws
/// `InputError` on bad input.
void simulate(const Design& design, const Options& options, std::int64_t groups,
              const std::function<void(Simulation)>& each);

/// The first group.
Simulation simulate(const Design& design, const Options& options = {});

}  // namespace manychain
