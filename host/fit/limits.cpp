// Checks of the options that need no data, and of the memory that a run would take.
#include "host/fit/limits.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>

#include "host/model/model.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

template <class Value>
void check_range(std::string_view option, std::optional<Value> value, double least, double most) {
  if (!value || (static_cast<double>(*value) >= least && static_cast<double>(*value) <= most)) return;
  throw InputError(fmt::format("{} must lie between {} and {}, not {}", option, least, most, *value));
}

}  // namespace

void check_options(const Options& options) {
  check_range<int>("-k", options.k, 1, most_components);
  check_range("the end of -k's range", options.k_max, options.k, most_components);
  check_range("--chains", options.chains, 1, 1 << 24);
  check_range("--burn-in", options.burn_in, 0, 1e9);
  check_range("--draws", options.draws, 1, 1e9);
  check_range("--thin", options.thin, 1, 1e9);
  check_range("--ess", options.ess, 0, 1e10);
  check_range("--step-size", options.step_size, 1e-12, 1e6);
  check_range<int>("--threads", options.threads, 0, 4096);
  if (options.k_max.value_or(options.k) > options.k && options.init.find('=') != std::string::npos) {
    throw InputError("--init values suit one K. Give a single -k, or one of: auto, map, data, prior");
  }
}

double memory_limit() {
  static const double limit = 0.75 * static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE));
  return limit;
}

double memory_needed(double chains, double draws, double quantities) {
  return sizeof(double) * chains * (draws * (quantities + 7) + 10 * quantities);
}

void check_memory(std::int64_t chains, std::int64_t draws, std::size_t quantities) {
  const double needed =
      memory_needed(static_cast<double>(chains), static_cast<double>(draws), static_cast<double>(quantities));
  if (needed <= memory_limit()) return;
  throw InputError(
      fmt::format("{} chains of {} draws need {:.1f} GB of memory, and the limit on this machine is {:.1f} GB. "
                  "Keep fewer draws and thin them (--draws 32 --thin N), or ask for fewer chains or a lower --ess",
                  chains, draws, needed / 1e9, memory_limit() / 1e9));
}

}  // namespace manychain
