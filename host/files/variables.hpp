// Gathers names such as mu[0] and mu[1] into arrays, as ArviZ and NumPy hold them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "manychain/draws.hpp"

namespace manychain {

/// "component", "column", or "pair" for a correlation's two columns, with labels such as "0,1".
struct VariableAxis {
  std::string name;
  std::vector<std::string> labels;
};

/// The names from `first` to `first + size` of a `Draws`, in row-major order over the axes.
struct DrawsVariable {
  std::string name;
  std::size_t first = 0;
  std::size_t size = 0;
  std::vector<VariableAxis> axes;
};

/// Under `equal_scale`, sigma and corr have no index for the component.
std::vector<DrawsVariable> variables_of(const Draws& draws, bool equal_scale);

}  // namespace manychain
