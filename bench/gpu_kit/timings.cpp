// Times Metropolis steps and effective samples on one device, through the library's public interface.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string_view>

#include "manychain/fit.hpp"

namespace {

using manychain::Device;

/// From the same mixture as the peers' problem normal:N:K: means 4 apart, and alternate components heavier and
/// narrower.
manychain::Data clusters(int rows, int components) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise;
  manychain::Column column{"y", {}};
  std::discrete_distribution<int> label(components, -0.5, components - 0.5,
                                        [](double k) { return 2 + std::fmod(k, 2); });
  for (int row = 0; row < rows; ++row) {
    const int k = label(random);
    column.values.push_back(4.0 * k + (1 - 0.2 * (k % 2)) * noise(random));
  }
  return {{column}, {}};
}

/// Whole steps of plain Metropolis on every row, copies included. The run grows until it lasts a third of a second.
void time_steps(Device device, int rows, int components, int chains) {
  const manychain::Data data = clusters(rows, components);
  manychain::Options options;
  options.device = device;
  options.k = components;
  options.chains = chains;
  options.init = "map";
  options.moves = manychain::Moves::random_walk;
  options.compress = manychain::Compress::off;
  options.precision = manychain::Precision::single;
  options.burn_in = 0;
  options.draws = 4;
  for (options.thin = 1;;) {
    const double seconds = manychain::fit(data, options).seconds.sampling;
    if (seconds >= 0.33) {
      const double steps = static_cast<double>(chains * *options.draws * *options.thin) / seconds;
      fmt::print("{:>8} {:>3} {:>8} {:>12.3g} {:>16.3g}\n", rows, components, chains, steps, steps * rows);
      static_cast<void>(std::fflush(stdout));
      return;
    }
    *options.thin *= static_cast<std::int64_t>(std::clamp(0.5 / seconds, 2.0, 100.0));
  }
}

/// A default fit but for its ESS. The figure is that of the worst parameter.
void time_effective_samples(Device device, int rows, int components, double wanted) {
  manychain::Options options;
  options.device = device;
  options.k = components;
  options.ess = wanted;
  const manychain::Data data = clusters(rows, components);
  const auto start = std::chrono::steady_clock::now();
  const manychain::Fit fit = manychain::fit(data, options);
  const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
  const double ess = std::ranges::min(fit.parameters, {}, &manychain::Summary::ess).ess;
  fmt::print("{:>8} {:>3} {:>8} {:>12.3g} {:>16.3g} {:>16.3g}  {}{}\n", rows, components, fit.draws.chains, ess,
             ess / fit.seconds.sampling, ess / whole.count(), fit.hardware, fit.converged ? "" : ", NOT CONVERGED");
  static_cast<void>(std::fflush(stdout));
}

void time_all(Device device) {
  fmt::print("{:>8} {:>3} {:>8} {:>12} {:>16}\n", "n", "K", "chains", "steps/s", "observations/s");
  for (const int chains : {2048, 135168}) {  // the default, and two full waves of an H100
    for (const auto& [rows, components] : {std::pair{300, 2}, {1000, 4}, {1000, 8}, {20000, 2}}) {
      time_steps(device, rows, components, chains);
    }
  }
  fmt::print("\n{:>8} {:>3} {:>8} {:>12} {:>16} {:>16}\n", "n", "K", "chains", "ESS", "ESS/s sampling", "ESS/s in all");
  for (const Device one : {device, Device::cpu}) {
    time_effective_samples(one, 300, 2, 1e6);
    time_effective_samples(one, 1000, 4, 1e5);
    if (one == Device::cpu) break;
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view device = count == 2 ? arguments[1] : "";
  if (device != "cuda" && device != "cpu") {
    static_cast<void>(std::fputs("Usage: gpu_timings cuda|cpu\n", stderr));
    return 2;
  }
  try {
    time_all(device == "cuda" ? Device::cuda : Device::cpu);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "gpu_timings: %s\n", error.what()));
    return 1;
  }
}
