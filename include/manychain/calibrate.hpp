// Simulation-based calibration, and studies of coverage, bias and interval width.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "manychain/diagnose.hpp"
#include "manychain/simulate.hpp"

namespace manychain {

/// Each `n` is crossed with each `truth`. The fields mean what they do in `Design`.
struct CalibrateOptions {
  std::vector<std::int64_t> n;
  std::vector<std::string> truth;  ///< If empty, each replicate's is drawn from the prior.
  std::optional<int> columns;
  std::optional<std::int64_t> trials;
  std::int64_t replicates = 1000;  ///< Of each design.
};

/// Over the replicates that gave draws, converged or not.
struct ParameterCalibration {
  std::string name;
  double truth = unknown;        ///< Where the design fixes it.
  double p_value = unknown;      ///< That the ranks are uniform. Unknown under a fixed truth, where they need not be.
  double coverage_90 = unknown;  ///< The share of intervals from q5 to q95 that hold the truth.
  double coverage_se = unknown;
  double width_90 = unknown;  ///< Their mean width.
  double bias = unknown;      ///< Of the posterior mean.
  double bias_se = unknown;
  double rmse = unknown;
  /// A histogram of the truth's rank among 99 draws, from the lowest, in 20 bins that are equally likely.
  std::vector<std::int64_t> ranks;
};

struct Calibration {
  Design design;
  std::string family;
  int k = 0;
  std::vector<std::string> priors;  ///< Under a fixed truth only those given, since the others follow the data.
  std::int64_t replicates = 0;
  std::int64_t unconverged = 0;                  ///< With the failed ones.
  std::int64_t failed = 0;                       ///< Those that gave no draws.
  std::string message;                           ///< Why the first of them failed.
  std::optional<bool> calibrated;                ///< No `p_value` is below `threshold`. Empty under a fixed truth.
  double threshold = unknown;                    ///< 0.001, divided by the number of parameters.
  std::vector<ParameterCalibration> parameters;  ///< All but the known ones.
};

/// One result for each design, in order of `truth` and then `n`. Throws `InputError` on bad input, before any fit.
std::vector<Calibration> calibrate(const CalibrateOptions& how, const Options& options = {});

}  // namespace manychain
