// The default ranges, the checks of a case, and the sweep of one setting at a time.
#include "host/bench/sweeps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "host/fit/limits.hpp"
#include "host/model/family.hpp"
#include "host/sampler/runner.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

constexpr std::int64_t fewest_rows = 10;
constexpr std::int64_t most_rows = 100'000'000;
constexpr double bytes_for_a_row = 48;  // the data, their sorted copy, and the kernels' blocks in both precisions

/// Calls `visit(name, list, member)` for each setting.
template <class Visit>
void for_each_setting(const BenchOptions& options, Visit visit) {
  visit("chains", options.chains, &BenchCase::chains);
  visit("n", options.n, &BenchCase::n);
  visit("k", options.k, &BenchCase::k);
  visit("family", options.families, &BenchCase::family);
  visit("precision", options.precisions, &BenchCase::precision);
  visit("threads", options.threads, &BenchCase::threads);
  visit("device", options.devices, &BenchCase::device);
}

bool sweeps_something(const BenchOptions& options) {
  bool found = false;
  for_each_setting(options, [&](const char*, const auto& list, auto) { found = found || list.size() > 1; });
  return found;
}

void add_default_ranges(BenchOptions& options, const BenchHardware& hardware, bool on_gpu) {
  options.chains = {64, 512, 2048, 16384};
  if (on_gpu) options.chains.push_back(131072);
  options.n = {300, 1000, 10'000, 100'000, 1'000'000};
  options.k = {1, 2, 4, 8};
  options.families = {"normal", "poisson"};
  if (options.precisions.empty()) options.precisions = {Precision::single, Precision::double_};
  if (options.threads.empty() && !on_gpu) {
    for (int threads = 1; threads < hardware.cores; threads *= 2) options.threads.push_back(threads);
    options.threads.push_back(hardware.cores);
  }
  if (options.devices.empty() && on_gpu) options.devices = {Device::cpu, Device::cuda};
}

/// A step of all chains stays near a billion observations, as long as that leaves a pack of them for each thread.
std::int64_t chains_to_suit(const BenchCase& settings) {
  const auto affordable = std::bit_floor(static_cast<std::uint64_t>(1e9 / static_cast<double>(settings.n)));
  return std::min(BenchCase{}.chains, std::max<std::int64_t>(std::int64_t(affordable), 16LL * settings.threads));
}

void check(const BenchCase& settings) {
  if (settings.n < fewest_rows || settings.n > most_rows) {
    throw InputError(fmt::format("-n must lie between {} and {}, not {}", fewest_rows, most_rows, settings.n));
  }
  if (settings.precision == Precision::automatic || settings.device == Device::automatic) {
    throw InputError("a benchmark needs a definite --precision (single or double) and --device (cpu or cuda)");
  }
  const Options options = options_of(settings);
  check_options(options);
  const auto quantities = static_cast<double>(settings.k * (1 + find_family(settings.family).parameters.size()));
  const double needed = bytes_for_a_row * static_cast<double>(settings.n) +
                        memory_needed(static_cast<double>(settings.chains), 0, quantities);
  if (needed > memory_limit()) {
    throw InputError(fmt::format("-n {} with --chains {} needs {:.1f} GB of memory, and the limit here is {:.1f} GB",
                                 settings.n, settings.chains, needed / 1e9, memory_limit() / 1e9));
  }
  const Runner works(options);
}

}  // namespace

Options options_of(const BenchCase& settings) {
  Options options;
  options.k = settings.k;
  options.family = settings.family;
  options.chains = settings.chains;
  options.precision = settings.precision == Precision::double_ ? Precision::double_ : Precision::automatic;
  options.threads = settings.threads;
  options.device = settings.device;
  return options;
}

std::vector<BenchRow> plan_sweeps(BenchOptions options, const BenchHardware& hardware) {
  if (options.repeats < 1 || options.repeats > 1000) throw InputError("--repeats must lie between 1 and 1000");
  if (!(options.seconds > 0 && options.seconds <= 60)) throw InputError("--seconds must be above 0 and at most 60");

  BenchCase base;
  base.device = hardware.gpu.empty() || options.threads.size() > 1 ? Device::cpu : Device::cuda;
  for_each_setting(options, [&](const char*, const auto& list, auto member) {
    if (list.size() == 1) base.*member = list[0];
  });
  const bool chains_given = options.chains.size() == 1;
  const bool sized = chains_given || !options.n.empty() || !options.k.empty() || !options.families.empty();
  if (!sized && !sweeps_something(options)) add_default_ranges(options, hardware, base.device == Device::cuda);
  if (!sweeps_something(options)) options.n = {base.n};

  std::vector<BenchRow> rows;
  const std::size_t shortest = sweeps_something(options) ? 2 : 1;
  for_each_setting(options, [&](std::string_view name, const auto& list, auto member) {
    if (list.size() < shortest || (shortest == 1 && name != "n")) return;
    for (const auto& value : list) {
      BenchRow& row = rows.emplace_back();
      row.sweep = name;
      row.settings = base;
      row.settings.*member = value;
      check(row.settings);
      if (row.settings.threads == 0) row.settings.threads = hardware.cores;
      if (!chains_given && name != "chains") row.settings.chains = chains_to_suit(row.settings);
    }
  });
  return rows;
}

}  // namespace manychain
