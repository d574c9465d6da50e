// The replicates of a calibration, which can be run in any order, on any thread or machine.
#pragma once

#include <string>
#include <vector>

#include "host/batch/crew.hpp"
#include "host/simulate/simulator.hpp"
#include "manychain/batch.hpp"
#include "manychain/calibrate.hpp"

namespace manychain {

/// A truth is ranked among this many draws, so it has one more possible rank.
inline constexpr int ranked_draws = 99;

/// How one fit stands to one parameter's truth.
struct Score {
  double truth = 0;
  double mean = 0;
  double q5 = 0;
  double q95 = 0;
  std::int64_t rank = 0;
};

struct Replicate {
  Status status = Status::failed;
  std::string message;        ///< Why it failed.
  std::vector<Score> scores;  ///< For each quantity of the model; empty if it failed.
};

/// One design.
struct Experiment {
  Simulator simulator;
  Options fitted;  ///< The options of each fit.

  [[nodiscard]] Replicate run(std::uint64_t number, const Worker& worker) const;
};

/// Unit u is replicate u % replicates of experiment u / replicates.
struct Experiments {
  /// Throws `InputError` on bad input.
  Experiments(const CalibrateOptions& how, const Options& options);

  [[nodiscard]] Replicate run(std::size_t unit, const Worker& worker) const {
    return designs[unit / replicates].run(unit % replicates, worker);
  }

  std::vector<Experiment> designs;
  std::size_t replicates = 0;
  Load load;
};

}  // namespace manychain
