// The rows of `Data` as exact values or as intervals, checked against the family and the options.
#pragma once

#include <vector>

#include "host/model/rows.hpp"
#include "manychain/data.hpp"
#include "manychain/options.hpp"

namespace manychain {

inline constexpr std::size_t most_columns = 64;

enum class Reading : std::uint8_t { missing, exact, interval };

/// In the data's own units, and in their order.
struct Readings {
  Points exact;      ///< Each column's value, followed by its trials or error if the family takes one.
  Points intervals;  ///< The lower end, the upper end and then the same, within the support. Weights are always kept.
  std::int64_t count = 0;
  std::int64_t skipped = 0;
};

/// Throws `InputError` for a combination that has no meaning or is not supported.
void check_kinds(const Family& family, const Data& data, const Options& options);

/// The names under which the values are reported.
std::vector<std::string> column_names(const Data& data);

/// Leaves out rows that lack a value or have a count of 0. Throws `CellError` for a value that the family cannot take,
/// or that lies outside the window.
Readings read_rows(const Family& family, const Data& data, const Options& options);

struct NewReading {
  Reading kind = Reading::missing;
  bool outside = false;  ///< The window.
};

/// The same for rows to predict: counts are ignored, a row may lie outside the window, and each gets a note. Where the
/// family takes trials or errors and the data have none, every row has `given`.
Readings read_new_rows(const Family& family, const Data& data, const Options& options, double given,
                       std::vector<NewReading>& notes);

/// Appends the window as an interval, for a row with these trials or this error.
void add_window(const Family& family, const Window& window, double given, double weight, Points& intervals);

}  // namespace manychain
