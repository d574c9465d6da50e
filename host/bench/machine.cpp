// Facts about the machine from Linux's /proc, and the arithmetic that bounds the observation loop.
#include "host/bench/machine.hpp"

#include <malloc.h>

#include <algorithm>
#include <fstream>

#include "host/support/stopwatch.hpp"
#include "kernels/cpu/helpers.hpp"
#include "kernels/cpu/parallel.hpp"

namespace manychain {
namespace {

/// What follows the colon on the first line that opens with `key`.
std::string field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t value = line.find_first_not_of(": \t", line.find(':'));
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return "";
}

double kilobytes_as_bytes(const std::string& text) { return text.empty() ? unknown : 1024 * std::stod(text); }

/// The best of several bursts of a few milliseconds: other work on the machine can only slow one.
double multiply_adds_per_second(bool single, int threads, double seconds) {
  double best = 0;
  do {
    Stopwatch watch;
    const double made = spin_multiply_adds(single, 4'000'000, threads);
    const double took = watch.lap();
    best = std::max(best, made / took);
    seconds -= took;
  } while (seconds > 0);
  return best;
}

}  // namespace

BenchHardware describe_hardware() {
  std::string why_not;
  const auto gpu = cuda_backend(0, why_not);
  const std::string name = field("/proc/cpuinfo", "model name");
  return {name.empty() ? "An unnamed processor" : name, cpu_backend(1)->hardware(), thread_count(0),
          kilobytes_as_bytes(field("/proc/meminfo", "MemTotal")), gpu ? gpu->hardware() : ""};
}

double hardware_limit(const BenchCase& settings, double seconds) {
  const bool single = settings.precision == Precision::single;
  const int exponentials = settings.k - 1;
  if (settings.device == Device::cuda) {
    return single && exponentials > 0 ? cuda_exponentials_per_second(0) / exponentials : unknown;
  }
  // Two for the quadratic, one for each degree of the exponential's polynomial, and one to accumulate.
  const int for_each = 2 + (single ? 4 : 12) + 1;
  return multiply_adds_per_second(single, settings.threads, seconds) / std::max(for_each * exponentials, 2);
}

std::string limit_method(bool with_gpu) {
  const std::string cpu =
      "A row needs an exponential for each component after the first. The CPU's limit is its measured peak of "
      "multiply-adds, at 7 for each such component (15 in double precision), which is the least for a normal mixture.";
  const std::string gpu =
      " The GPU's is estimated, at 16 single-precision exponentials for each multiprocessor and clock cycle.";
  return with_gpu ? cpu + gpu : cpu;
}

void reset_peak_memory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
}

double peak_memory() { return kilobytes_as_bytes(field("/proc/self/status", "VmHWM")); }

}  // namespace manychain
