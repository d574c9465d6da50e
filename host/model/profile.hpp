// What one column looks like: its robust scale, its ties and its resolution.
#pragma once

#include <span>
#include <vector>

#include "host/model/family.hpp"

namespace manychain {

struct Tie {
  double value = 0;
  double count = 0;
};

struct Profile {
  DataScale scale;  ///< Rounded to three digits of the spread. The spread is 0 for a constant column.
  double lowest = 0;
  double highest = 0;
  std::size_t distinct = 0;
  std::vector<Tie> ties;      ///< The commonest repeated values, commonest first.
  bool fine_grained = false;  ///< It has clusters too tight, or values too far out, for single precision.
};

/// `weights` may be empty.
Profile profile_column(std::span<const double> sorted, std::span<const double> weights);

}  // namespace manychain
