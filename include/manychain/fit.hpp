// The posterior of one mixture.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "manychain/data.hpp"
#include "manychain/diagnose.hpp"
#include "manychain/draws.hpp"
#include "manychain/options.hpp"

namespace manychain {

/// A local maximum of the posterior density in unconstrained coordinates.
struct Mode {
  double mass = unknown;  ///< Its share of the posterior.
  double log_posterior = unknown;
  double log_likelihood = unknown;
  std::vector<double> parameters;  ///< In the order of `Draws::names`.
};

struct Estimate {
  double value = unknown;
  double se = unknown;
};

/// One K of a range.
struct Comparison {
  int k = 0;
  Estimate log_evidence;
  double probability = unknown;  ///< Under equal prior odds.
  bool converged = false;
};

/// Wall-clock time by stage. `read` is for the caller to fill in.
struct Seconds {
  double read = 0;
  double map = 0;
  double burn_in = 0;
  double sampling = 0;
  double evidence = 0;
  double diagnostics = 0;
};

/// The `Diagnosis` holds `converged`, `problems` and the summaries of `parameters`.
struct Fit : Diagnosis {
  std::string family;
  int k = 0;
  bool equal_scale = false;
  std::vector<std::string> columns;
  std::vector<std::string> priors;  ///< All that were used, the default ones too, in the syntax of `Options::priors`.
  std::int64_t observations = 0;
  std::int64_t rows_skipped = 0;

  /// Each variable's entries are adjacent and in row-major order: w[0], w[1], mu[0,0], mu[0,1], mu[1,0], ...
  Draws draws;
  Draws sample_stats;                      ///< "lp": the log density in unconstrained coordinates, at each draw.
  Draws warmup;                            ///< A few chains during burn-in.
  std::vector<std::int64_t> warmup_steps;  ///< The step at which each draw of `warmup` was taken.

  std::optional<Mode> map;  ///< Empty if the density has no interior mode.
  std::vector<Mode> modes;  ///< By falling mass.
  std::optional<Estimate> log_evidence;
  std::vector<Comparison> comparison;  ///< Empty unless a range of K was asked for.

  std::int64_t burn_in = 0;
  std::int64_t thin = 1;
  std::int64_t superchain_size = 1;
  std::uint64_t seed = 0;
  std::vector<std::pair<std::string, double>> acceptance;  ///< By move, while sampling.
  std::string device;                                      ///< "cpu" or "cuda".
  std::string hardware;                                    ///< The instruction set, or the GPU's name.
  std::string precision;                                   ///< "single" or "double".
  std::int64_t nodes = 0;                                  ///< Weighted rows that one step evaluated.
  double audit_error = unknown;  ///< Of log-density differences, against double precision on the full data.
  Seconds seconds;
};

/// Fits the mixture; under a range of K, returns the most probable one. Throws `InputError` on bad input.
Fit fit(const Data& data, const Options& options = {});

/// Such as "0.1.0".
std::string version();

/// The back ends built in, such as "cpu (avx512, avx2, baseline), cuda (sm_90, compute_75)".
std::string back_ends();

}  // namespace manychain
