// The axes of a grid over parameters, as `--axis` gives them.
#include "host/landscape/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/model/entries.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

AxisRequest axis_on(const Model& model, const Quantity& quantity) {
  return {&quantity, quantity.part / model.part_size(), quantity.part % model.part_size() - 1};
}

std::vector<AxisRequest> default_axes(const Model& model) {
  std::vector<AxisRequest> axes;
  for (const Quantity& quantity : model.quantities) {
    const AxisRequest axis = axis_on(model, quantity);
    if (!quantity.known && (axis.slot != weight_slot || axis.component < model.log_ratios)) axes.push_back(axis);
  }
  std::ranges::stable_sort(axes, {}, [&](const AxisRequest& axis) {
    if (axis.slot == weight_slot) return std::pair(2, 0);
    return std::pair(model.parameter(axis.slot).location != 0 ? 0 : 1, axis.slot);
  });
  axes.resize(std::min<std::size_t>(axes.size(), 2));
  return axes;
}

const Quantity& find_quantity(const Model& model, std::string_view name) {
  const auto found = std::ranges::find(model.quantities, name, &Quantity::name);
  if (found != model.quantities.end() && !found->known) return *found;
  if (found != model.quantities.end()) throw InputError(fmt::format("{} has a known value, so it cannot vary", name));
  std::string names;
  for (const Quantity& quantity : model.quantities) {
    if (!quantity.known) names += (names.empty() ? "" : ", ") + quantity.name;
  }
  throw InputError(fmt::format("the model has no parameter '{}'; it has {}", name, names));
}

/// Empty unless the text is finite numbers between colons.
std::vector<double> read_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (const char* at = text.begin();;) {
    const auto [end, error] = std::from_chars(at, text.end(), numbers.emplace_back());
    if (error != std::errc() || !(std::abs(numbers.back()) < 1e150)) return {};
    if (end == text.end()) return numbers;
    if (*end != ':') return {};
    at = end + 1;
  }
}

AxisRequest read_axis(const Model& model, std::string text) {
  std::erase(text, ' ');
  const std::size_t equals = text.find('=');
  AxisRequest axis = axis_on(model, find_quantity(model, text.substr(0, equals)));
  if (model.is_pair(axis.slot) && model.pair_of(axis.slot).first > 0) {
    throw InputError("only the first column's correlations can be axes; name one of this pair as the first --column");
  }
  if (equals == std::string::npos) return axis;
  const std::vector<double> numbers = read_numbers(std::string_view(text).substr(equals + 1));
  if (numbers.size() < 2 || numbers.size() > 3 || numbers[0] >= numbers[1]) {
    throw InputError("write NAME=LO:HI with LO below HI, or NAME=LO:HI:N for N points");
  }
  axis.range = {numbers[0], numbers[1]};
  if (numbers.size() == 2) return axis;
  if (numbers[2] < 2 || numbers[2] > most_axis_points || numbers[2] != std::floor(numbers[2])) {
    throw InputError(fmt::format("an axis takes a whole number of points from 2 to {}", most_axis_points));
  }
  axis.points = static_cast<int>(numbers[2]);
  return axis;
}

}  // namespace

std::vector<AxisRequest> read_axes(const Model& model, std::span<const std::string> texts) {
  if (texts.empty()) return default_axes(model);
  std::vector<AxisRequest> axes;
  for (const std::string& text : texts) {
    try {
      const AxisRequest& axis = axes.emplace_back(read_axis(model, text));
      if (std::ranges::count(axes, axis.quantity, &AxisRequest::quantity) > 1) {
        throw InputError(axis.quantity->name + " is on another axis too");
      }
      if (std::ranges::count(axes, weight_slot, &AxisRequest::slot) > model.log_ratios) {
        throw InputError("the weights sum to 1, so they cannot all be axes");
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("--axis '{}': {}", text, error.what()));
    }
  }
  return axes;
}

}  // namespace manychain
