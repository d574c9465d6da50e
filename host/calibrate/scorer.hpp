// From replicates to each design's coverage, bias and test of its ranks.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "host/calibrate/experiment.hpp"

namespace manychain {

/// Neyman's smooth test that the ranks counted are equally likely, on their first four moments. A wrong location,
/// width, skew or tail moves one of those, and the test has far more power against them than a histogram's chi-square.
double uniformity_p_value(std::span<const std::int64_t> counts);

class Scorer {
 public:
  /// `experiments` must outlive this.
  explicit Scorer(const Experiments& experiments) : experiments_(experiments) {}

  /// Takes every unit, in order.
  void add(const Replicate& replicate);

  /// Of the designs that are complete.
  [[nodiscard]] const std::vector<Calibration>& results() const { return results_; }

 private:
  struct Sums {
    double truth = unknown;
    double covered = 0, width = 0, error = 0, squared_error = 0;
    std::array<std::int64_t, ranked_draws + 1> ranks{};
  };

  void finish(const Experiment& experiment);

  const Experiments& experiments_;
  Calibration current_;
  std::vector<Sums> sums_;
  std::vector<Calibration> results_;
};

}  // namespace manychain
