// The benchmark, case by case: simulate, time steps, time whole fits, and note the memory.
#include "manychain/bench.hpp"

#include <algorithm>

#include "host/bench/machine.hpp"
#include "host/bench/mixtures.hpp"
#include "host/bench/stepper.hpp"
#include "host/bench/sweeps.hpp"
#include "host/support/quantile.hpp"
#include "host/support/stopwatch.hpp"
#include "manychain/error.hpp"
#include "manychain/fit.hpp"

namespace manychain {
namespace {

Spread spread_of(const Eigen::ArrayXd& values) {
  if (values.hasNaN()) return {};
  const double median = (quantile_of(values, 0.5) - quantile_of(-values, 0.5)) / 2;  // of both middle values
  return {median, values.minCoeff(), values.maxCoeff()};
}

void time_steps(const Data& data, const BenchOptions& options, BenchRow& row) {
  Stepper stepper(data, row.settings, options.seed);
  Eigen::ArrayXd rates(options.repeats);
  for (double& rate : rates) rate = stepper.steps_per_second(options.seconds);
  row.rows = stepper.rows();
  row.steps_per_second = spread_of(rates);
  row.observations_per_second = spread_of(rates * static_cast<double>(row.rows));
  row.limit_share = row.observations_per_second.median / hardware_limit(row.settings, options.seconds);
}

void time_fits(const Data& data, const BenchOptions& options, BenchRow& row) {
  Options wanted = options_of(row.settings);
  Eigen::ArrayXd seconds(options.repeats);
  Eigen::ArrayXd ess(options.repeats);
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    wanted.seed = options.seed + repeat;
    Stopwatch watch;
    const Fit result = fit(data, wanted);
    seconds[repeat] = watch.lap();
    ess[repeat] = kernels::infinity;
    for (const Summary& summary : result.parameters) {
      if (summary.ess < ess[repeat]) ess[repeat] = summary.ess;  // a known value has none
    }
    if (result.converged) continue;
    row.note = "A fit did not converge: " + std::ranges::find(result.problems, false, &Problem::advice)->kind + ".";
  }
  row.converged = row.note.empty();
  row.fit_seconds = spread_of(seconds);
  if (row.converged) row.ess_per_second = spread_of(ess / seconds);
}

void measure(const BenchOptions& options, BenchRow& row) {
  reset_peak_memory();
  try {
    const Data data = bench_data(row.settings, options.seed);
    time_steps(data, options, row);
    if (options.fits) time_fits(data, options, row);
  } catch (const InputError& refusal) {  // such as a fit whose draws would not fit in memory
    row.note = refusal.what();
  }
  row.memory_bytes = peak_memory();
}

}  // namespace

Bench bench(const BenchOptions& options) {
  Bench result{describe_hardware(), {}, options.repeats, {}};
  result.limit_method = limit_method(!result.hardware.gpu.empty());
  result.rows = plan_sweeps(options, result.hardware);
  for (auto row = result.rows.begin(); row != result.rows.end(); ++row) {
    const auto done = static_cast<double>(row - result.rows.begin());
    if (options.progress) options.progress("cases", done / static_cast<double>(result.rows.size()));
    // The base case lies in most sweeps, and is measured once.
    if (const auto same = std::ranges::find(result.rows.begin(), row, row->settings, &BenchRow::settings); same < row) {
      const std::string sweep = row->sweep;
      *row = *same;
      row->sweep = sweep;
    } else {
      measure(options, *row);
    }
  }
  return result;
}

}  // namespace manychain
