// What a fit knows beyond its results, for the studies that build on one.
#pragma once

#include "host/fit/sampling.hpp"

namespace manychain {

struct Workings {
  Fitting& run;
  const Sampled& sampled;
  std::span<const Member> members;  ///< Of the proposal that the chains learned.
  const RowSet& rows;               ///< All of the data.

  [[nodiscard]] Mode mode_of(const Peak& peak, double mass) const;
  /// Turns the kernels' log density into "lp".
  [[nodiscard]] double lp_constant() const;
};

}  // namespace manychain
