// The host's view of the families in kernels/families.
#pragma once

#include <span>
#include <string_view>

#include "kernels/families/family.hpp"

namespace manychain {

using kernels::Axis;
using kernels::DataScale;
using kernels::Distribution;
using kernels::Law;
using kernels::Link;
using kernels::Parameter;

struct Family {
  int id = 0;
  std::string_view name;
  Axis axis = Axis::real;
  std::span<const Parameter> parameters;  ///< For each column.
  int features = 0;
  int constants = 0;
  double (*encode)(double x, double* features) = nullptr;
  Law (*default_prior)(int slot, const DataScale& data) = nullptr;

  /// Whether a component can shrink onto a point and gain density without bound.
  [[nodiscard]] bool continuous() const { return axis != Axis::counts; }
};

/// Throws `InputError` for an unknown name.
const Family& find_family(std::string_view name);

}  // namespace manychain
