// The exceptions that the library throws.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace manychain {

/// Bad data or options. The message names the cause and says what to do.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A bad value in `Data`. A caller that read the data from a file can turn `row` into a line.
class CellError : public InputError {
 public:
  CellError(std::size_t bad_row, std::string bad_column, std::string why)
      : InputError("row " + std::to_string(bad_row + 1) + ", column '" + bad_column + "': " + why),
        row(bad_row),
        column(std::move(bad_column)),
        reason(std::move(why)) {}

  std::size_t row;  ///< From 0.
  std::string column;
  std::string reason;
};

}  // namespace manychain
