// The library's entry points for one data set.
#include "manychain/fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/fit/fitter.hpp"

namespace manychain {

Fit fit(const Data& data, const Options& options) {
  Fitter fitter(data, options);
  const int last = options.k_max.value_or(options.k);
  if (last == options.k) return fitter.fit(last);

  Fit best;
  Seconds seconds;
  std::vector<Comparison> comparison;
  std::vector<std::pair<int, Problem>> failures;
  for (int k = options.k; k <= last; ++k) {
    Fit one = fitter.fit(k);
    comparison.push_back(entry_of(one));
    if (!one.converged) failures.emplace_back(k, *std::ranges::find(one.problems, false, &Problem::advice));
    for (const auto stage :
         {&Seconds::map, &Seconds::burn_in, &Seconds::sampling, &Seconds::evidence, &Seconds::diagnostics}) {
      seconds.*stage += one.seconds.*stage;
    }
    if (weigh(comparison) + 1 == comparison.size()) best = std::move(one);
  }
  // An unconverged K spoils the choice unless it is far behind even so.
  for (const auto& [k, problem] : failures) {
    if (k == best.k) continue;
    const bool far_behind = comparison[k - options.k].probability < 1e-3;
    best.converged = best.converged && far_behind;
    best.problems.push_back({problem.kind, fmt::format("At K = {}: {}", k, problem.message), far_behind});
  }
  if (best.k == last || (best.k == options.k && best.k > 1)) {
    best.problems.push_back(
        {"k-range-edge",
         fmt::format("The most probable K, {}, is the {} one tried, so a better one may lie beyond. "
                     "Widen the range of -k.",
                     best.k, best.k == last ? "last" : "first"),
         true});
  }
  best.comparison = std::move(comparison);
  best.seconds = seconds;
  return best;
}

std::string version() { return MANYCHAIN_VERSION; }

std::string back_ends() {
  const std::string cuda = cuda_architectures();
  return fmt::format("cpu ({}){}", cpu_instruction_sets(), cuda.empty() ? "" : fmt::format(", cuda ({})", cuda));
}

}  // namespace manychain
