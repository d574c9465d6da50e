// What to fit and how. The names are those of the command line.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace manychain {

enum class Moves { automatic, random_walk };
enum class Relabel { automatic, order, none };
enum class Compress { automatic, off };
enum class Precision { automatic, single, double_ };
enum class Device { automatic, cpu, cuda };

/// Called often on the caller's thread, with the stage and the share of it that is done. Throw to stop the run.
using Progress = std::function<void(std::string_view stage, double done)>;

/// The values that could have been seen, ends included.
struct Window {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

/// Whatever is left empty is chosen by the run; whatever is given is obeyed.
struct Options {
  int k = 2;
  std::optional<int> k_max;  ///< Compare every K from `k` to this.
  std::string family = "normal";
  bool equal_scale = false;
  std::vector<std::string> priors;  ///< Such as "mu ~ normal([120, 190], 10)".
  std::optional<double> rounded;    ///< Each value was rounded to the nearest multiple of this step.
  std::optional<Window> truncate;   ///< Of the whole mixture; `w` stays the untruncated weights.

  std::string init = "auto";  ///< auto, map, data, prior, or values such as "mu=[120,200]".
  std::optional<std::int64_t> chains;
  std::optional<std::int64_t> burn_in;  ///< Steps for each chain.
  std::optional<std::int64_t> draws;    ///< Draws kept for each chain.
  std::optional<std::int64_t> thin;     ///< Steps for each draw.
  std::optional<double> ess;            ///< A floor on every parameter's `ess`; 10,000 by default.
  std::optional<double> step_size;      ///< A fixed scale for the random walk, in unconstrained coordinates.
  Moves moves = Moves::automatic;
  Relabel relabel = Relabel::automatic;
  Compress compress = Compress::automatic;
  Precision precision = Precision::automatic;

  Device device = Device::automatic;
  int threads = 0;  ///< 0 takes every core.
  std::uint64_t seed = 1;
  Progress progress;
};

}  // namespace manychain
