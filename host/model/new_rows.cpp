// New rows and reported draws, restated for the kernels.
#include "host/model/new_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/model/entries.hpp"
#include "manychain/error.hpp"

namespace manychain {

NewRows encode_new_rows(const Model& model, const Data& data, const Options& options) {
  if (data.columns.size() != model.columns.size()) {
    throw InputError(fmt::format("the model has {} columns, not {}", model.columns.size(), data.columns.size()));
  }
  Options same = options;
  same.family = model.family->name;
  observe(data, same);  // checks the values
  NewRows found;
  Points points{model.columns.size(), {}, {}};
  std::array<double, 8> features{};
  for (std::size_t row = 0; row < data.rows(); ++row) {
    NewRow& entry = found.entries.emplace_back();
    if (std::ranges::any_of(data.columns, [&](const Column& column) { return std::isnan(column.values[row]); }))
      continue;
    entry.place = static_cast<std::ptrdiff_t>(found.term_rows++);
    for (std::size_t c = 0; c < points.columns; ++c) {
      const ColumnFacts& column = model.columns[c];
      points.values.push_back((data.columns[c].values[row] - column.centre) / column.scale);
      entry.log_constant += model.family->encode(points.values.back(), features.data()) - std::log(column.scale);
    }
  }
  found.rows = encode_rows(*model.family, std::move(points));
  return found;
}

Parts parts_of_draw(const Model& model, std::span<const double> values) {
  Parts parts(model.known.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Quantity& quantity = model.quantities[i];
    double coordinate = quantity.units.coordinate(values[i]);
    if (quantity.units.link != Link::identity) coordinate = std::clamp(coordinate, -700.0, 700.0);  // a weight of 0
    const int copies = is_shared(model, quantity.part % model.part_size() - 1) ? model.components : 1;
    for (int k = 0; k < copies; ++k) parts[quantity.part + k * model.part_size()] = coordinate;
  }
  return parts;
}

State state_of_draw(const Model& model, std::span<const double> values) {
  return state_of(model, parts_of_draw(model, values));
}

}  // namespace manychain
