// The host's view of the families in kernels/families.
#pragma once

#include <span>
#include <string_view>

#include "kernels/families/family.hpp"

namespace manychain {

using kernels::Axis;
using kernels::DataScale;
using kernels::Distribution;
using kernels::Given;
using kernels::Law;
using kernels::Link;
using kernels::Parameter;

struct Family {
  int id = 0;  ///< Of the family that the chains run.
  std::string_view name;
  Axis axis = Axis::real;
  Given given = Given::nothing;
  bool joint = false;
  std::span<const Parameter> parameters;  ///< For each column.
  int features = 0;
  int constants = 0;
  double cost = 1;
  double (*encode)(const double* inputs, double* features) = nullptr;
  Law (*default_prior)(int slot, const DataScale& data) = nullptr;

  /// Whether a component can shrink onto a point and gain density without bound.
  [[nodiscard]] bool continuous() const { return axis != Axis::counts; }
  /// Numbers for each column of a row: its value, and what is given with it.
  [[nodiscard]] std::size_t inputs() const { return given == Given::nothing ? 1 : 2; }
};

inline bool is_logarithmic(Axis axis) { return axis == Axis::logarithm || axis == Axis::ratio; }

/// A family that takes --error follows the plain one of the same name.
std::span<const Family> all_families();

/// Throws `InputError` for an unknown name, or for a family that does not take the --error asked for.
const Family& find_family(std::string_view name, bool with_error = false);

}  // namespace manychain
