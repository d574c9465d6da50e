// One parameter's draws in order: its quantiles, and its draws replaced by normal scores or by tail indicators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "manychain/buffer.hpp"
#include "manychain/draws.hpp"

namespace manychain::diagnostics {

/// The normal score of each average rank among `count` values. Values tied from position i to j have entry i + j.
Buffer<float> normal_scores(std::size_t count);

/// Sorts one parameter at a time, and owns the memory for that.
///
/// Each chain is split into halves, which leaves out the middle one of an odd number of draws. The `write_` functions
/// fill an array in the order [draw within the half][half][chain]; an index into it is called a place.
class Ranking {
 public:
  /// Returns false, and leaves nothing to ask for, if some value is not finite.
  bool sort(const Draws& draws, std::size_t name);

  /// Over all draws, interpolated as R's type 7.
  [[nodiscard]] double quantile(double probability) const;
  /// The number of different values in the split chains.
  [[nodiscard]] std::size_t distinct() const;
  [[nodiscard]] bool constant() const { return sorted_.front() == sorted_.back(); }

  /// Marks with 1 the smaller of two sets: the values at most `limit`, or the rest.
  void write_indicator(double limit, float* out) const;
  void write_scores(std::span<const float> scores, float* out);
  /// The scores of the distances from the median.
  void write_folded_scores(std::span<const float> scores, float* out);

 private:
  /// The value at this position, from 0, among `sorted_` and `middle_` together.
  [[nodiscard]] double order_statistic(std::size_t position) const;

  Buffer<double> sorted_;
  Buffer<std::uint32_t> places_;  // Of each sorted value.
  std::vector<double> middle_;    // The draws that splitting left out, sorted.
  std::vector<const double*> rows_;
  Buffer<std::uint64_t> words_;         // Sort keys, and later the distances.
  Buffer<std::uint32_t> folded_order_;  // Indices into `sorted_`, by distance from the median.
  Buffer<std::uint32_t> first_tied_;
};

}  // namespace manychain::diagnostics
