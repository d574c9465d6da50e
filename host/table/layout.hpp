// Works out a table's form from its first rows: the delimiter, the header and where the data start.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "host/table/sample.hpp"
#include "host/table/table.hpp"

namespace manychain::tables {

struct Layout {
  char delimiter = ',';
  std::vector<std::string> names;  ///< One for each column; empty where the header gives none.
  bool has_header = false;
  bool has_row_names = false;   ///< In the first column.
  std::size_t data_start = 0;   ///< In bytes.
  std::vector<SampleRow> rows;  ///< The first rows of data.
  std::vector<std::string> notices;

  /// The column's name, or its number if it has none.
  [[nodiscard]] std::string label(std::size_t column) const {
    return names[column].empty() ? std::to_string(column + 1) : names[column];
  }
};

/// `head` is the start of the text, and `wanted` has every column name in the request. Both functions throw a `Fault`
/// where the text can be read in two ways.
Sample split_head(std::string_view head, const TableRequest& request, const std::vector<std::string>& wanted);
Layout find_layout(std::string_view head, const TableRequest& request, const std::vector<std::string>& wanted);

}  // namespace manychain::tables
