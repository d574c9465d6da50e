// The log evidence, by bridging between the proposal and the posterior.
#pragma once

#include "host/sampler/burn_in.hpp"
#include "manychain/fit.hpp"

namespace manychain {

inline constexpr double evidence_error_goal = 0.04;

struct Evidence {
  Estimate log_evidence;  ///< Of the kernels' density, over one labelling.
  /// Draws of the proposal, weighted by importance, show mass that the chains' draws lack.
  bool missed_mass = false;
};

/// `sample` holds draws of the posterior, `inflation` of which are worth one independent draw.
Evidence estimate_evidence(Fitting& run, const Tuning& tuning, const States& sample, double inflation);

}  // namespace manychain
