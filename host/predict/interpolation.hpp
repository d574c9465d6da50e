// Figures at many values of one column, from exact ones at a few of them.
#pragma once

#include "host/predict/figures.hpp"

namespace manychain {

/// A value's figures lie this far along the line between two rows of exact ones.
struct Between {
  std::size_t below = 0, above = 0;
  double along = 0;

  [[nodiscard]] double figure(const Figures& figures, std::size_t index) const {
    const double first = figures.row(below)[index];
    const double second = figures.row(above)[index];
    return along == 0 || first == second ? first : (1 - along) * first + along * second;
  }
};

class Interpolation {
 public:
  /// `values` rise. `add(places)` appends the exact figures of those values to `figures`. Starts from an even spread
  /// and the `seeds`, and halves each gap until its middle is where a straight line puts it.
  Interpolation(std::span<const double> values, std::vector<std::size_t> seeds, const Figures& figures,
                const std::function<void(std::span<const std::size_t>)>& add);

  [[nodiscard]] Between at(double value) const;
  /// The largest error of a mean membership or a log density at the middle of a gap that was accepted.
  [[nodiscard]] double error() const { return error_; }

 private:
  std::vector<double> values_;     ///< That have exact figures, rising.
  std::vector<std::size_t> rows_;  ///< Of those figures.
  double error_ = 0;
};

}  // namespace manychain
