// The observations that a mixture is fitted to.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace manychain {

/// Named values, one for each row. NaN marks a missing value.
struct Column {
  std::string name;
  std::vector<double> values;
};

/// Columns of one length. A row that lacks a value in a column used is skipped and counted.
struct Data {
  std::vector<Column> columns;
  std::optional<Column> counts;  ///< A count of 3 equals three copies of the row.
};

}  // namespace manychain
