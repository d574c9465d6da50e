// What the starting values do to plain Metropolis chains.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "manychain/fit.hpp"

namespace manychain {

/// Of `Options`, the sampler's settings serve the reference fit, except `step_size`, which is for the chains compared.
struct SensitivityOptions {
  std::vector<std::string> starts = {"map", "data", "prior", "grid"};
  std::vector<std::string> inits;  ///< Each, such as "mu=[120,200]", is one more kind of start.
  /// "NAME=LO:HI" or "NAME=LO:HI:N" for each axis of the grid. By default, two components' locations across the data.
  std::vector<std::string> axes;
  std::int64_t chains = 4096;  ///< For each kind of start.
  std::int64_t steps = 2000;   ///< For each chain.
};

/// A mode of the posterior, or a trap: a local maximum that holds chains and next to no mass.
struct Attractor : Mode {
  bool trap = false;  ///< Its `mass` comes from Laplace's approximation, and may be far below 1e-9.
};

/// The chains of one kind of start. Parameters are those of `Fit::draws`, numbered as in the reference fit.
struct Start {
  std::string name;  ///< "map", "data", "prior", "grid", or the values as given.
  std::int64_t chains = 0;
  /// A chain converges when it first enters the region that holds the reference's top 99% by density.
  double steps_to_converge = unknown;  ///< The median; unknown if half never do.
  double steps_q90 = unknown;
  double stuck = unknown;               ///< The share that never do.
  std::vector<double> mode_shares;      ///< Where chains end, in the order of `Sensitivity::modes`.
  double elsewhere = 0;                 ///< The share that ends near none of them.
  double largest_bias = unknown;        ///< Of the mean over chains at the last step, in posterior standard deviations.
  std::string most_biased;              ///< The parameter that has it.
  double bias_noise = unknown;          ///< That bias's Monte Carlo standard error.
  double acceptance = unknown;          ///< Over all steps.
  std::optional<std::int64_t> burn_in;  ///< From this step on, the largest bias stays under the limit.

  std::vector<double> share_converged;  ///< At each of `Sensitivity::checkpoints`.
  std::vector<double> bias;             ///< The largest, at each of them.

  Draws ends;                            ///< Two draws of every chain: its start, and its last state.
  std::vector<std::int64_t> entry_step;  ///< [chain]: when it converged, or -1.
  std::vector<int> end_mode;             ///< [chain]: its place in `Sensitivity::modes`, or -1.
  Draws paths;                           ///< A few chains at each checkpoint, with "lp" as one more name.
  std::vector<std::size_t> path_chains;  ///< Which chains those are.
};

struct Recommendation {
  std::optional<std::string> start;     ///< The name of the best kind of start; empty if each leaves too much bias.
  std::optional<std::int64_t> burn_in;  ///< Steps of plain Metropolis from there.
  std::string message;                  ///< Sentences for the reader, with the reason.
};

struct Sensitivity {
  /// A start is recommended only if its `largest_bias` is under this.
  static constexpr double bias_limit = 0.1;

  Fit reference;  ///< Its `converged` and `problems` are the study's.
  std::int64_t steps = 0;
  std::optional<double> step_size;        ///< Empty if each chain adapted its own proposal.
  double threshold = unknown;             ///< The "lp" that 99% of the reference's draws pass.
  std::vector<std::int64_t> checkpoints;  ///< Steps from 0 to `steps`, about evenly spaced on a logarithmic scale.
  std::vector<std::string> axes;          ///< The parameters of the grid: those to draw a map of the starts on.
  std::vector<Attractor> modes;           ///< By falling mass, so traps come last.
  std::vector<Start> starts;
  Recommendation recommendation;
  double seconds = 0;  ///< Wall-clock time, the reference fit included.
};

/// Throws `InputError` on bad input.
Sensitivity sensitivity(const Data& data, const Options& options = {}, const SensitivityOptions& how = {});

}  // namespace manychain
