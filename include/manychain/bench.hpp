// Throughput and scaling on this hardware.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "manychain/diagnose.hpp"
#include "manychain/options.hpp"

namespace manychain {

/// One combination of settings to measure.
struct BenchCase {
  std::int64_t chains = 2048;
  std::int64_t n = 1000;
  int k = 2;
  std::string family = "normal";
  Precision precision = Precision::single;
  int threads = 0;  ///< 0 takes every core; a `BenchRow` holds the number taken.
  Device device = Device::cpu;

  bool operator==(const BenchCase&) const = default;
};

/// A list of several values is swept while the other settings stay at their base: their list's only value, or else
/// that of a default `BenchCase`, with a GPU if one works and with fewer chains on long data. If no list has several
/// values, and the first four are empty, the empty ones get default ranges.
struct BenchOptions {
  std::vector<std::int64_t> chains;
  std::vector<std::int64_t> n;
  std::vector<int> k;
  std::vector<std::string> families;
  std::vector<Precision> precisions;
  std::vector<int> threads;
  std::vector<Device> devices;

  int repeats = 3;
  double seconds = 0.05;  ///< The least that one timing of steps lasts.
  bool fits = true;       ///< Also time whole fits, for their effective samples a second.
  std::uint64_t seed = 1;
  Progress progress;
};

/// Over the repeats. All are `unknown` where the figure was not measured.
struct Spread {
  double median = unknown;
  double least = unknown;
  double most = unknown;
};

struct BenchRow {
  /// The setting that this row's sweep varies: "chains", "n", "k", "family", "precision", "threads" or "device".
  std::string sweep;
  BenchCase settings;

  std::int64_t rows = 0;  ///< That a step evaluates: n, or fewer where ties are merged.

  /// Of plain Metropolis on those rows, summed over chains.
  Spread steps_per_second;
  Spread observations_per_second;
  double limit_share = unknown;  ///< The median's share of the hardware's limit, from 0 to 1.

  /// Of a whole fit with default moves and compression: the worst parameter's `ess`, and the time from data to verdict.
  Spread ess_per_second;
  Spread fit_seconds;
  bool converged = false;

  double memory_bytes = unknown;  ///< The process's peak resident memory during this case, the data included.
  std::string note;               ///< Why a figure is missing; else empty.
};

struct BenchHardware {
  std::string processor;
  std::string instruction_set;
  int cores = 0;
  double memory_bytes = 0;
  std::string gpu;  ///< Empty if none works.
};

struct Bench {
  BenchHardware hardware;
  std::string limit_method;  ///< How the hardware's limit was found, as a sentence.
  int repeats = 0;
  std::vector<BenchRow> rows;  ///< Sweep by sweep, each in the order of its list.
};

/// Measures simulated mixtures. It resets the process's record of its peak memory. Throws `InputError` on bad options,
/// before any work.
Bench bench(const BenchOptions& options = {});

}  // namespace manychain
