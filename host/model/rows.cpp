// Rows in the layout that the kernels read.
#include "host/model/rows.hpp"

#include <algorithm>
#include <array>

namespace manychain {

RowSet encode_rows(const Family& family, Points points) {
  constexpr std::size_t block = kernels::block_rows;
  const std::size_t count = points.size();
  RowSet rows;
  kernels::Rows<double>& shape = rows.shape;
  shape.count = static_cast<std::int64_t>(count);
  shape.weighted = !points.weights.empty();
  shape.features = static_cast<int>(points.columns / family.inputs()) * family.features + (shape.weighted ? 1 : 0);
  rows.column_features = family.features;
  const std::size_t padded = shape.blocks() * block;

  double sum = 0;
  double squares = 0;
  double observations = 0;
  double log_constant = 0;
  const bool in_place = shape.features == 1;  // spares a copy of the largest data
  if (in_place) points.values.resize(padded);
  rows.values.resize(in_place ? 0 : padded * shape.features);
  double* const values = in_place ? points.values.data() : rows.values.data();
  std::array<double, most_features> features{};
  for (std::size_t row = 0; row < padded; ++row) {
    const std::size_t from = std::min(row, count - 1);
    const double weight = row < count ? points.weight(row) : 0;
    double* out = values + row / block * block * shape.features + row % block;
    for (std::size_t column = 0; column < points.columns; column += family.inputs()) {
      log_constant += weight * family.encode(&points.values[from * points.columns + column], features.data());
      for (int f = 0; f < family.features; ++f, out += block) *out = features.at(f);
    }
    if (shape.weighted) *out = weight;
    const double first = points.values[from * points.columns];
    observations += weight;
    sum += weight * first;
    squares += weight * first * first;
  }
  if (in_place) rows.values = std::move(points.values);
  rows.log_constant = log_constant;
  shape.observations = observations;
  shape.mean = sum / std::max(observations, 1.0);
  shape.sum_of_squares = squares - sum * shape.mean;  // the values are centred, so little cancels
  return rows;
}

RowSet replace_exact_rows(const Family& family, const RowSet& whole, Points points) {
  RowSet rows = encode_rows(family, std::move(points));
  rows.intervals = whole.intervals;
  rows.stand_ins = whole.stand_ins;
  rows.shape.interval_count = whole.shape.interval_count;
  rows.shape.observations = whole.shape.observations;
  return rows;
}

}  // namespace manychain
