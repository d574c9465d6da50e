// Rows in the layout that the kernels read.
#pragma once

#include <span>

#include "host/model/family.hpp"
#include "manychain/buffer.hpp"

namespace manychain {

/// Standardised values, row by row.
struct Points {
  std::size_t columns = 1;
  Buffer<double> values;
  Buffer<double> weights;  ///< Empty if each row counts once.

  [[nodiscard]] std::size_t size() const { return values.size() / columns; }
  [[nodiscard]] double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

struct RowSet {
  Buffer<double> values;
  kernels::Rows<double> shape;  ///< Its `values` is left empty: see `view`.
  std::size_t column_features = 1;
  double log_constant = 0;  ///< The part of the log-likelihood that the kernels leave out.

  [[nodiscard]] kernels::Rows<double> view() const {
    kernels::Rows<double> rows = shape;
    rows.values = {values.data(), values.size()};
    return rows;
  }
  [[nodiscard]] std::size_t size() const { return shape.count; }
  [[nodiscard]] double feature(std::size_t row, std::size_t index) const {
    constexpr std::size_t block = kernels::block_rows;
    return values[(row / block * shape.features + index) * block + row % block];
  }
  /// The standardised value.
  [[nodiscard]] double value(std::size_t row, std::size_t column = 0) const {
    return feature(row, column * column_features);
  }
  [[nodiscard]] double weight(std::size_t row) const { return shape.weighted ? feature(row, shape.features - 1) : 1; }
};

RowSet encode_rows(const Family& family, Points points);

}  // namespace manychain
