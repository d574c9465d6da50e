// From readings in the data's units to what the kernels see.
#pragma once

#include "host/model/column.hpp"
#include "host/model/rows.hpp"

namespace manychain {

/// Turns `Readings::exact` into the family's inputs, in place. Returns the log of the Jacobian, summed over the rows.
double standardise(const Family& family, std::span<const ColumnFacts> columns, Points& points);

/// Lays out intervals in the data's units as `kernels::Rows::intervals`.
Buffer<double> encode_intervals(const Family& family, const ColumnFacts& column, const Points& intervals);

}  // namespace manychain
