// Times Metropolis steps and effective samples on one device, through the library's public interface.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string_view>
#include <utility>

#include "manychain/fit.hpp"
#include "manychain/simulate.hpp"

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
  manychain::Data data;
  data.columns = {column};
  return data;
}

/// Whole steps of plain Metropolis on every row, copies included. The run grows until it lasts a third of a second.
double steps_per_second(const manychain::Data& data, manychain::Options options) {
  options.init = "map";
  options.moves = manychain::Moves::random_walk;
  options.compress = manychain::Compress::off;
  options.precision = manychain::Precision::single;
  options.burn_in = 0;
  options.draws = 4;
  for (options.thin = 1;;) {
    const double seconds = manychain::fit(data, options).seconds.sampling;
    if (seconds >= 0.33) return static_cast<double>(*options.chains * *options.draws * *options.thin) / seconds;
    *options.thin *= static_cast<std::int64_t>(std::clamp(0.5 / seconds, 2.0, 100.0));
  }
}

void time_steps(Device device, int rows, int components, int chains) {
  manychain::Options options;
  options.device = device;
  options.k = components;
  options.chains = chains;
  const double steps = steps_per_second(clusters(rows, components), options);
  fmt::print("{:>8} {:>3} {:>8} {:>12.3g} {:>16.3g}\n", rows, components, chains, steps, steps * rows);
  static_cast<void>(std::fflush(stdout));
}

/// 1,000 rows from two components of the family, seen as `kind` says.
void time_family(Device device, const std::string& family, const std::string& values, std::string_view kind = "") {
  manychain::Options options;
  options.device = device;
  options.family = family;
  options.chains = device == Device::cuda ? 32768 : 2048;
  if (kind == "rounded") options.rounded = 0.25;
  if (kind == "truncated") options.truncate = manychain::Window{.lower = -1};
  manychain::Design design{1000, "w=[0.4,0.6] " + values, {}, {}};
  if (family == "binomial") design.trials = 40;
  manychain::Data data = manychain::simulate(design, options).data;
  if (kind == "error") data.error = {"error", std::vector<double>(data.rows(), 0.5)};
  if (kind == "intervals") {
    data.lower = data.upper = std::exchange(data.columns, {})[0];
    for (double& upper : data.upper->values) upper += 1;
  }
  fmt::print("{:>18} {:>10} {:>8} {:>12.3g}\n", family, kind, *options.chains, steps_per_second(data, options));
  static_cast<void>(std::fflush(stdout));
}

void time_families(Device device) {
  fmt::print("\n{:>18} {:>10} {:>8} {:>12}\n", "n=1000, K=2", "rows", "chains", "steps/s");
  const std::string normal = "mu=[0,4] sigma=[1,0.8]";
  time_family(device, "student-t", normal + " nu=5");
  time_family(device, "lognormal", normal);
  time_family(device, "gamma", "shape=5 rate=[2,0.3]");
  time_family(device, "exponential", "rate=[1,0.04]");
  time_family(device, "weibull", "shape=2.5 scale=[3,15]");
  time_family(device, "poisson", "rate=[3,15]");
  time_family(device, "binomial", "p=[0.25,0.75]");
  time_family(device, "negative-binomial", "mu=[9,45] phi=10");
  time_family(device, "mvnormal", "mu=[[0,0,0],[3,3,3]] sigma=1 corr=0.3");
  for (const char* kind : {"intervals", "rounded", "truncated", "error"}) time_family(device, "normal", normal, kind);
  time_family(device, "gamma", "shape=5 rate=[2,0.3]", "rounded");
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
  time_families(device);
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
