// The axes of a grid over parameters, as `--axis` gives them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/model/model.hpp"

namespace manychain {

struct Range {
  double low = 0, high = 0;
};

struct AxisRequest {
  const Quantity* quantity = nullptr;  ///< Of the model.
  int component = 0;
  int slot = 0;                     ///< Or `weight_slot`.
  std::optional<Range> range = {};  ///< In the data's units.
  std::optional<int> points = {};
};

inline constexpr int most_axis_points = 1001;

/// Reads each "NAME", "NAME=LO:HI" or "NAME=LO:HI:N". With none, takes up to two free parameters, locations first.
/// Throws `InputError` unless the parameters can vary apart from each other.
std::vector<AxisRequest> read_axes(const Model& model, std::span<const std::string> texts);

}  // namespace manychain
