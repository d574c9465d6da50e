// The data, checked, standardised and put in a fixed order.
#pragma once

#include <string>
#include <vector>

#include "host/model/profile.hpp"
#include "host/model/rows.hpp"
#include "manychain/data.hpp"
#include "manychain/options.hpp"

namespace manychain {

inline constexpr std::size_t most_columns = 64;

/// What a model needs to know of a column.
struct ColumnFacts {
  std::string name;
  Profile profile;
  double centre = 0;  ///< The kernels see (y - centre) / scale.
  double scale = 1;
};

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
