// New rows and reported draws, restated for the kernels.
#include "host/model/new_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "host/model/entries.hpp"
#include "host/model/standardise.hpp"
#include "kernels/correlation.hpp"
#include "manychain/error.hpp"

namespace manychain {

NewRows encode_new_rows(const Model& model, const Data& data, const Options& options) {
  const Family& family = *model.family;
  const ColumnFacts& first = model.columns[0];
  if (const std::size_t columns = column_names(data).size(); columns != model.columns.size()) {
    throw InputError(fmt::format("the model has {} columns, not {}", model.columns.size(), columns));
  }
  if (family.given == Given::trials && !data.trials && !first.even_trials) {
    throw InputError("the fitted rows differ in their trials, so new rows need a column of trials too");
  }
  std::vector<NewReading> notes;
  Readings readings = read_new_rows(family, data, options, family.given == Given::trials ? first.trials : 0, notes);
  Points& exact = readings.exact;
  Points& intervals = readings.intervals;

  NewRows found;
  std::size_t next_exact = 0;
  std::size_t next_interval = 0;
  std::map<double, std::size_t> windows;  // by trials or error
  for (const NewReading& note : notes) {
    NewRow& entry = found.entries.emplace_back();
    if (note.kind == Reading::missing) continue;
    const bool is_exact = note.kind == Reading::exact;
    const std::size_t row = is_exact ? next_exact++ : next_interval++;
    entry.place = static_cast<std::ptrdiff_t>(row + (is_exact ? 0 : exact.size()));
    if (note.outside) entry.log_constant = -kernels::infinity;
    if (!options.truncate) continue;
    const Points& own = is_exact ? exact : intervals;
    const double given = family.given == Given::nothing ? 0 : own.values[(row + 1) * own.columns - 1];
    const auto [window, fresh] = windows.try_emplace(given, exact.size() + intervals.size());
    const bool unreachable = family.given == Given::trials && given < options.truncate->lower;
    if (fresh) add_window(family, unreachable ? Window{} : *options.truncate, given, -1, intervals);
    entry.window = static_cast<std::ptrdiff_t>(window->second);
  }

  standardise(family, model.columns, exact);
  std::array<double, most_features> features{};
  for (NewRow& entry : found.entries) {
    if (entry.place < 0 || entry.place >= std::ssize(exact)) continue;
    const double* inputs = &exact.values[entry.place * exact.columns];
    for (const ColumnFacts& column : model.columns) {
      entry.log_constant += family.encode(inputs, features.data()) + column.log_jacobian(inputs[0]);
      inputs += family.inputs();
    }
  }
  found.term_rows = exact.size() + intervals.size();
  found.rows = encode_rows(family, std::move(exact));
  found.rows.intervals = encode_intervals(family, first, intervals);
  found.rows.shape.interval_count = std::ssize(intervals);
  return found;
}

Parts parts_of_draw(const Model& model, std::span<const double> values) {
  Parts parts(model.known.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Quantity& quantity = model.quantities[i];
    double coordinate = quantity.units.coordinate(values[i]);
    if (quantity.units.link != Link::identity) coordinate = std::clamp(coordinate, -700.0, 700.0);  // a weight of 0
    if (quantity.units.link == Link::correlation) coordinate = values[i];
    const int copies = is_shared(model, quantity.part % model.part_size() - 1) ? model.components : 1;
    for (int k = 0; k < copies; ++k) parts[quantity.part + k * model.part_size()] = coordinate;
  }
  for (int k = 1; k <= model.components; ++k) {
    double* const pairs = parts.data() + (k * model.part_size() - model.pairs);
    if (model.pairs > 0) kernels::correlations_to_coordinates<double>({pairs}, model.view().columns, 1 - 1e-15);
  }
  return parts;
}

State state_of_draw(const Model& model, std::span<const double> values) {
  return state_of(model, parts_of_draw(model, values));
}

}  // namespace manychain
