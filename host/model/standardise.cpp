// From readings in the data's units to what the kernels see.
#include "host/model/standardise.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace manychain {
namespace {

using kernels::infinity;

void standardise_inputs(Given given, const ColumnFacts& column, double* inputs) {
  inputs[0] = column.standard(inputs[0]);
  if (given == Given::trials) inputs[0] /= std::max(inputs[1], 1.0);
  if (given == Given::error) inputs[1] = kernels::square(inputs[1] / column.scale);
}

/// Fills one block, as `kernels::IntervalPlace` describes it.
void encode_interval(const Family& family, const ColumnFacts& column, const double* interval, double* block) {
  const double given = family.given == Given::nothing ? 0 : interval[2];
  std::array<double, 2> lower = {interval[0], given};
  std::array<double, 2> upper = {interval[1] + (family.continuous() ? 0 : 1), given};
  const bool open_below = family.axis == Axis::real ? std::isinf(lower[0]) : lower[0] == 0;
  const bool open_above = std::isinf(upper[0]) || (family.given == Given::trials && upper[0] > given);
  standardise_inputs(family.given, column, lower.data());
  standardise_inputs(family.given, column, upper.data());
  const auto put = [&](int place, const std::array<double, 2>& inputs) {
    std::array<double, most_features> features{};
    const double left_out = family.encode(inputs.data(), features.data());
    for (int f = 0; f < family.features; ++f) block[f * kernels::block_rows + place] = features.at(f);
    return left_out;
  };
  block[kernels::lower_end_place] = block[kernels::log2_width_place] = -infinity;
  block[kernels::upper_end_place] = infinity;
  if (!open_below) put(kernels::lower_end_place, lower);
  if (!open_above) put(kernels::upper_end_place, upper);

  // exp(x) may bend within a wide interval of log y and leave no sign of it at the nodes.
  const double width = upper[0] - lower[0];
  if (!family.continuous() || !std::isfinite(width) || (family.axis == Axis::ratio && width > 0.5)) return;
  for (int node = 0; node < 3; ++node) {
    const double x = std::midpoint(lower[0], upper[0]) + (node - 1) * std::sqrt(0.15) * width;
    block[kernels::log2_width_place] = std::log2(width) + put(node, {x, lower[1]}) * kernels::log2e;
  }
}

}  // namespace

double standardise(const Family& family, std::span<const ColumnFacts> columns, Points& points) {
  const std::size_t rows = points.size();
  const double total =
      points.weights.empty() ? static_cast<double>(rows) : std::reduce(points.weights.begin(), points.weights.end());
  double log_jacobian = 0;
  for (std::size_t c = 0; c < columns.size() && rows > 0; ++c) {
    double sum = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      double* const inputs = &points.values[row * points.columns + c * family.inputs()];
      standardise_inputs(family.given, columns[c], inputs);
      sum += points.weight(row) * inputs[0];
    }
    log_jacobian += total * columns[c].log_jacobian(sum / total);  // which is linear
  }
  return log_jacobian;
}

Buffer<double> encode_intervals(const Family& family, const ColumnFacts& column, const Points& intervals) {
  const std::size_t size = static_cast<std::size_t>(family.features) * kernels::block_rows;
  Buffer<double> blocks(intervals.size() * size, 0.0);
  for (std::size_t row = 0; row < intervals.size(); ++row) {
    encode_interval(family, column, &intervals.values[row * intervals.columns], &blocks[row * size]);
    blocks[row * size + kernels::interval_weight_place] = intervals.weight(row);
  }
  return blocks;
}

}  // namespace manychain
