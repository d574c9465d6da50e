// The data, checked, standardised and put in a fixed order.
#pragma once

#include <vector>

#include "host/model/column.hpp"
#include "host/model/readings.hpp"

namespace manychain {

struct Observations {
  const Family* family = nullptr;
  std::vector<ColumnFacts> columns;
  std::int64_t count = 0;
  std::int64_t skipped = 0;
  /// Sorted, and merged where that pays, so that the order of rows and the use of counts change nothing. Its
  /// `log_constant` includes the Jacobian of the standardisation.
  RowSet rows;
};

/// Throws `CellError` for a value that the family cannot take, and `InputError` for other faults.
Observations observe(const Data& data, const Options& options);

}  // namespace manychain
