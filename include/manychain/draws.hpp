// Draws of named quantities from many chains.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "manychain/buffer.hpp"

namespace manychain {

/// Values lie in the order [draw][name][chain], so that a run grows at its end and loops run across chains.
struct Draws {
  std::vector<std::string> names;  ///< Such as "mu[0]".
  std::size_t chains = 0;
  std::size_t draws = 0;  ///< For each chain.
  Buffer<double> values;

  /// One quantity's value in every chain at one draw.
  [[nodiscard]] double* row(std::size_t draw, std::size_t name) {
    return values.data() + (draw * names.size() + name) * chains;
  }
  [[nodiscard]] const double* row(std::size_t draw, std::size_t name) const {
    return values.data() + (draw * names.size() + name) * chains;
  }
};

}  // namespace manychain
