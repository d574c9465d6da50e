// Times `diagnose` on one thread, and counts its alarms on runs that have converged.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <string>
#include <vector>

#include "manychain/diagnose.hpp"
#include "tests/diagnostics/made_draws.hpp"

namespace {

struct Layout {
  std::size_t chains;
  std::size_t draws;
  std::size_t superchain_size;
  double rejection;
  int runs;
};

void measure(const Layout& layout) {
  constexpr std::size_t parameters = 6;
  const manychain::DiagnoseOptions options{.superchain_size = layout.superchain_size, .known = {}, .threads = 1};
  manychain::test::Random random;
  std::vector<double> seconds;
  std::map<std::string, int> alarms;
  for (int run = 0; run < layout.runs; ++run) {
    const auto draws = converged_draws(random, layout.chains, layout.draws, parameters, layout.rejection);
    const std::clock_t start = std::clock();
    const manychain::Diagnosis diagnosis = diagnose(draws, options);
    seconds.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    for (const manychain::Problem& problem : diagnosis.problems) ++alarms[problem.kind];
  }
  std::ranges::sort(seconds);
  const double median = seconds[seconds.size() / 2];
  fmt::print("{} chains of {} draws: {:.3g} ms of CPU, {:.1f} ns a value; alarms in {} runs:", layout.chains,
             layout.draws, median * 1e3, median * 1e9 / static_cast<double>(layout.chains * layout.draws * parameters),
             layout.runs);
  for (const auto& [kind, count] : alarms) fmt::print(" {} {}", kind, count);
  fmt::print("{}\n", alarms.empty() ? " none" : "");
}

}  // namespace

int main() {
  for (const Layout& layout :
       {Layout{2048, 32, 64, 0.05, 4000}, Layout{2048, 600, 64, 0.3, 20}, Layout{32, 64, 4, 0.05, 20'000},
        Layout{32, 80, 4, 0.05, 20'000}, Layout{32, 128, 4, 0.05, 20'000}, Layout{4, 1000, 0, 0.3, 20'000}}) {
    measure(layout);
  }
}
