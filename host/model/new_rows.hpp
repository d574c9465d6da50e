// New rows and reported draws, restated for the kernels under the scaling of a model that was fitted to other data.
#pragma once

#include "host/model/state.hpp"

namespace manychain {

/// With t[i] the sum over components of 2^terms at row i of `component_log2_terms`, a row's density in the data's units
/// (or its probability, for an interval or a count) is exp(log_constant) t[place], over t[window] if it has one.
struct NewRow {
  std::ptrdiff_t place = -1;   ///< -1 if the row lacks a value.
  std::ptrdiff_t window = -1;  ///< -1 unless the mixture is truncated.
  double log_constant = 0;     ///< Minus infinity outside the window.
};

struct NewRows {
  RowSet rows;
  std::size_t term_rows = 0;    ///< How many rows `component_log2_terms` writes.
  std::vector<NewRow> entries;  ///< One for each row of the data, in order.
};

/// Takes any kind of observation, and ignores counts. Of the options, it reads `rounded` and `truncate`. Throws
/// `CellError` for a value that the family cannot take.
NewRows encode_new_rows(const Model& model, const Data& data, const Options& options);

/// The state of one reported draw, whose values are in the order of `Model::quantities`.
State state_of_draw(const Model& model, std::span<const double> values);

/// The same as parts, which also keep a known value that `--relabel order` has moved to another component.
Parts parts_of_draw(const Model& model, std::span<const double> values);

}  // namespace manychain
