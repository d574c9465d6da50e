// The first rows of a table, split by one delimiter, from which its form is worked out.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/table/cells.hpp"
#include "host/table/source.hpp"

namespace manychain::tables {

inline constexpr std::size_t sample_rows = 1000;

struct SampleCell {
  std::string text;
  Kind kind = Kind::missing;
};

/// A row that is not empty.
struct SampleRow {
  std::size_t line = 0;
  std::string_view written;
  std::vector<SampleCell> cells;

  /// The number of cells up to the last that is not empty.
  [[nodiscard]] std::size_t filled_width() const;
};

struct Sample {
  char delimiter = ',';
  std::vector<SampleRow> rows;
  std::size_t width = 0;             ///< The commonest number of cells in the body.
  std::vector<std::size_t> numeric;  ///< The columns that hold mostly numbers.
  std::size_t first_numbers = 0;     ///< The first row with a number in one of them, or the number of rows.
  std::string_view last_comment;     ///< Above the first row.
  std::optional<Fault> fault;        ///< What cut the sample short.

  /// The later half of the rows, which titles and the header are taken not to reach.
  [[nodiscard]] std::span<const SampleRow> body() const { return std::span(rows).subspan(rows.size() / 2); }
  /// How many of the row's cells in `numeric` columns are of this kind.
  [[nodiscard]] std::size_t count(const SampleRow& row, Kind kind) const;
};

Sample take_sample(std::string_view head, char delimiter);

/// How many of the rows have a cell of this kind in the column.
std::size_t count_in_column(std::span<const SampleRow> rows, std::size_t column, Kind kind);

/// The value of text that is nothing but digits.
std::optional<std::size_t> whole_number(std::string_view text);

}  // namespace manychain::tables
