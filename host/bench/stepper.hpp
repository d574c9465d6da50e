// Plain Metropolis on every row, with nothing else of a fit around it.
#pragma once

#include "host/sampler/runner.hpp"
#include "manychain/bench.hpp"
#include "manychain/data.hpp"

namespace manychain {

/// Owns chains that start in the posterior's modes, with the walk that a burn-in would start from.
class Stepper {
 public:
  Stepper(const Data& data, const BenchCase& settings, std::uint64_t seed);

  /// Over all chains, from a run that lasts at least `seconds`. Shorter ones come first, and warm the device up.
  double steps_per_second(double seconds);
  [[nodiscard]] std::int64_t rows() const { return static_cast<std::int64_t>(data_.rows.size()); }

 private:
  Options options_;
  Observations data_;
  Model model_;
  Runner runner_;
  Tuning tuning_;
  Population population_;
  std::int64_t steps_ = 8;  ///< Each run evaluates its start too, which must not count for much.
};

}  // namespace manychain
