// Burn-in: rounds of steps in which the chains pool what they learn, ending in a frozen tuning.
#pragma once

#include "host/sampler/mixing.hpp"
#include "host/sampler/tuner.hpp"

namespace manychain {

/// What the stages of one fit share.
struct Fitting {
  const Options& options;
  const Model& model;
  Runner& runner;
  Ladder& ladder;
  Search search;
  Modes modes;
  std::int64_t chains = 0;
  double ess = 0;
  Population population = {};

  /// The steps that each chain may take in all, where the run chooses.
  [[nodiscard]] std::int64_t budget(const Tuning& tuning) const;
  /// Of summarising one draw, in steps.
  [[nodiscard]] double draw_cost(const Tuning& tuning) const;
};

class BurnIn {
 public:
  /// Puts the chains at their starts.
  explicit BurnIn(Fitting& run);

  /// Runs rounds until the chains are steady and forget quickly, or for exactly `Options::burn_in` steps. A further
  /// call goes on with longer rounds.
  void go();

  [[nodiscard]] const Tuner& tuner() const { return tuner_; }
  [[nodiscard]] const Mixing& mixing() const { return mixing_; }
  /// A few chains' states, one matrix for each of `trace_steps`.
  [[nodiscard]] const std::vector<States>& trace() const { return trace_; }
  [[nodiscard]] const std::vector<std::int64_t>& trace_steps() const { return trace_steps_; }

 private:
  Snapshots round(std::int64_t steps, Acceptance& acceptance);
  std::pair<double, bool> restart_stranded();
  [[nodiscard]] bool explored(bool sticking) const;
  void keep_trace(const Eigen::Ref<const Eigen::MatrixXd>& states, std::int64_t step);
  [[nodiscard]] std::int64_t steps_taken() const { return static_cast<std::int64_t>(run_.population.step); }

  Fitting& run_;
  HostRandom random_;
  Tuner tuner_;
  Mixing mixing_;
  std::int64_t length_;  ///< Of the next round.
  int rounds_ = 0;
  std::int64_t explored_from_ = 0;  ///< The step at which this call of `go` began.
  int restarts_left_ = 2;
  double efficiency_ = 0;  ///< The mixing rate for each unit of cost, in the last round that mixed.
  std::vector<States> trace_;
  std::vector<std::int64_t> trace_steps_;
};

}  // namespace manychain
