// Reads the columns that a command needs from a table of delimited text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "manychain/data.hpp"
#include "manychain/error.hpp"

namespace manychain {

/// Which columns become `Table::columns` when `TableRequest::columns` names none.
enum class Unnamed {
  only_numeric,  ///< The one numeric column that has no other role.
  all,           ///< Every column but row names; each must be numeric.
  none,
};

/// A numeric column with a role of its own, such as counts or a lower bound.
struct RoleRequest {
  std::string name;
  bool allow_infinite = false;
};

/// Names match exactly, or else in any letter case. The columns of a table with no header are "1", "2", ...
struct TableRequest {
  std::string path;  ///< "-" is standard input.
  std::vector<std::string> columns;
  Unnamed unnamed = Unnamed::only_numeric;
  bool allow_infinite = false;  ///< In `columns`.
  std::vector<RoleRequest> roles;
  std::vector<std::string> groups;  ///< Columns to read as text.
  std::vector<std::string> where;   ///< "NAME=VALUE": a row must match one value for each name. 1 matches 1.0.
  bool lone_column = false;         ///< A table of one column and no header has whatever column is asked for.
  bool keep_rows = false;           ///< Fill in `Table::rows`.

  std::string delimiter = "auto";       ///< --delimiter: auto, comma, semicolon, tab or space.
  std::string decimal = "auto";         ///< --decimal: auto, point or comma.
  std::string header = "auto";          ///< --header: auto, yes or no.
  int threads = 0;                      ///< 0 takes every core.
  std::size_t block_bytes = 1U << 18U;  ///< What a thread parses at a time. The result does not depend on it.
};

/// Row r holds `levels[codes[r]]`. Levels are in order of first appearance; an empty cell is a level too.
struct TextColumn {
  std::string name;
  std::vector<std::string> levels;
  std::vector<std::uint32_t> codes;
};

/// The line on which each row starts.
class LineMap {
 public:
  /// Appends `count` rows on consecutive lines, all below those already held.
  void add(std::size_t first_line, std::size_t count = 1);
  /// Appends the rows of `other`, moved down by `offset` lines.
  void add(const LineMap& other, std::size_t offset);
  /// Rows count from 0 and lines from 1.
  [[nodiscard]] std::size_t line(std::size_t row) const;

 private:
  std::vector<std::uint64_t> starts_;  // One bit for each line, set where a row starts.
};

/// Rows as comma-separated text that is ready to print: see `append_csv_text`.
struct CsvRows {
  std::string text;
  std::vector<std::size_t> ends;

  /// Every cell of the row, with no line ending.
  [[nodiscard]] std::string_view operator[](std::size_t row) const {
    const std::size_t start = row == 0 ? 0 : ends[row - 1];
    return std::string_view(text).substr(start, ends[row] - start);
  }
};

/// The rows that passed `where`, in order. An empty, NA or NaN cell is NaN, and its row is kept.
struct Table {
  std::string source;              ///< The path, or "standard input".
  std::vector<std::string> names;  ///< Of all the file's columns, as it spells them: "" for row names, or "1", "2", ...
  std::string preamble;            ///< The lines above the first row: comments, titles and the header.
  bool has_header = false;
  std::size_t row_count = 0;
  std::vector<Column> columns;
  std::vector<Column> roles;  ///< In the order of the request, as are `groups`.
  std::vector<TextColumn> groups;
  CsvRows rows;
  std::vector<std::string> notices;  ///< For standard error.
  LineMap lines;
};

/// Throws `InputError`, naming the file, line and column, on a bad table. A header alone gives empty columns.
Table read_table(const TableRequest& request);

/// Restates an error that the library found in a row of `table`, by file, line and column. It needs only
/// `table.source` and `table.lines`, so the columns may have been moved out.
InputError locate(const Table& table, const CellError& error);

}  // namespace manychain
