// The host's random numbers, from the same generator and addresses as the chains'.
#pragma once

#include <cstdint>
#include <random>
#include <string_view>

#include "kernels/random.hpp"

namespace manychain {

/// What random numbers are for. Streams of different purposes share nothing.
enum class Purpose : std::uint8_t { steps, search, starts, tuning, audit, forward, reverse, simulate };

/// Folds a number into a key (the finaliser of SplitMix64, which is one to one).
inline std::uint64_t mix_key(std::uint64_t key, std::uint64_t value) {
  key = (key ^ value) + 0x9E3779B97F4A7C15ULL;
  key = (key ^ (key >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  key = (key ^ (key >> 27U)) * 0x94D049BB133111EBULL;
  return key ^ (key >> 31U);
}

inline std::uint64_t mix_key(std::uint64_t key, std::string_view text) {
  for (const char byte : text) key = mix_key(key, static_cast<unsigned char>(byte));
  return mix_key(key, text.size());
}

/// Also a generator for the standard library's distributions.
class HostRandom {
 public:
  using result_type = std::uint32_t;

  HostRandom(std::uint64_t key, Purpose purpose) : purpose_(static_cast<std::uint32_t>(purpose)) {
    stream_.chain = max();  // no chain has this number
    stream_.address.key = key;
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT32_MAX; }
  result_type operator()() {
    if (stream_.left == 0) stream_.seek(stream_.address.step + 1, purpose_);
    return stream_.word();
  }

  /// Strictly between 0 and 1.
  double uniform() { return ((*this)() + 0.5) * 0x1p-32; }
  double normal() { return normal_(*this); }
  std::size_t below(std::size_t count) { return static_cast<std::size_t>(uniform() * static_cast<double>(count)); }
  /// The logarithm of a gamma variate of rate 1, which stays finite for tiny shapes.
  double log_gamma(double shape) {
    const double boosted = std::gamma_distribution<double>(shape + 1)(*this);
    return std::log(boosted) + std::log(uniform()) / shape;
  }

 private:
  kernels::Random<double> stream_;
  std::normal_distribution<double> normal_;
  std::uint32_t purpose_;
};

}  // namespace manychain
