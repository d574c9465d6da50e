// Matches a request to a table's columns, and settles their decimal mark.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/table/layout.hpp"
#include "host/table/table.hpp"

namespace manychain::tables {

struct NumberColumn {
  std::size_t index = 0;
  bool allow_infinite = false;
};

struct FilterValue {
  std::string text;
  std::optional<double> number;
};

/// A row passes if its cell matches any of the values.
struct Filter {
  std::size_t index = 0;
  std::vector<FilterValue> values;
};

/// What to take from each row.
struct Plan {
  Layout layout;
  std::vector<NumberColumn> numbers;  ///< The request's columns, then its roles.
  std::vector<std::size_t> groups;
  std::vector<Filter> filters;
  bool keep_rows = false;
  char decimal = '.';
  std::size_t least_width = 0;  ///< A row may leave out the cells after these, which hold only notes.
};

/// Checks the request's own options, and returns every column name in it.
std::vector<std::string> wanted_names(const TableRequest& request);

/// `source` names the table in messages. Throws an `InputError`, or a `Fault` where a line is to blame.
Plan make_plan(Layout found, const TableRequest& request, const std::string& source);

/// The decimal mark of the numeric columns in `plan`; adds a notice where there is room for doubt.
char find_decimal(Plan& plan);

/// Such as "'a', 'b' and 'c'"; a long list is cut short.
std::string list_of(const std::vector<std::string>& names);

}  // namespace manychain::tables
