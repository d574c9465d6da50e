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

  /// In place of `columns`: each value lies between these, ends included. A NaN or infinite end is open, and equal ends
  /// are an exact value.
  std::optional<Column> lower, upper;
  /// In place of `columns`: a histogram's rising upper edges. Each bin starts where the last ended; the first is open.
  std::optional<Column> bin_upper;
  std::optional<Column> error;   ///< The known standard error of each value, in a normal mixture.
  std::optional<Column> trials;  ///< Of each value, in a binomial mixture.

  [[nodiscard]] std::size_t rows() const {
    if (!columns.empty()) return columns[0].values.size();
    return lower ? lower->values.size() : bin_upper ? bin_upper->values.size() : 0;
  }
};

}  // namespace manychain
