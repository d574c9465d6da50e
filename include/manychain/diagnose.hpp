// Convergence statistics across chains, and the verdict that follows from them.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "manychain/draws.hpp"

namespace manychain {

/// Stands for a statistic that cannot be computed; `null` in JSON.
inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// Something that the user should know, with what to do about it.
struct Problem {
  std::string kind;  ///< Such as "rhat" or "ties".
  std::string message;
  bool advice = false;  ///< Advice leaves `converged` true.
};

/// One parameter's posterior, from the kept draws.
struct Summary {
  std::string name;
  double mean = unknown;
  double sd = unknown;
  double q5 = unknown;
  double q50 = unknown;
  double q95 = unknown;
  double mcse = unknown;  ///< sd / sqrt(ess).
  double ess = unknown;   ///< The cautious figure, which many short chains do not flatter.
  double ess_bulk = unknown;
  double ess_tail = unknown;
  double rhat = unknown;
  double nested_rhat = unknown;
  std::vector<double> autocorrelation;  ///< From lag 0, in draws.
};

struct Diagnosis {
  bool converged = false;
  std::vector<Problem> problems;
  std::vector<Summary> parameters;
  std::size_t frozen_chains = 0;  ///< Chains whose draws never change.
};

struct DiagnoseOptions {
  std::size_t superchain_size = 0;  ///< Each run of this many chains shared a start; 0 if that is not known.
  double ess = 400;                 ///< The floor on every parameter's `ess`.
  std::vector<bool> known;          ///< For each name, or empty: constant by design, so left out of the verdict.
  int threads = 0;                  ///< 0 takes every core.
};

/// Summarises and judges the draws of any sampler.
Diagnosis diagnose(const Draws& draws, const DiagnoseOptions& options = {});

}  // namespace manychain
