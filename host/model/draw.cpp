// Simulated rows, and the columns of a model that has no data.
#include "host/model/draw.hpp"

#include <algorithm>

#include "kernels/families/all.hpp"

namespace manychain {
namespace {

/// What a family's `draw` may ask for.
struct Variates {
  HostRandom& random;

  double normal() { return random.normal(); }
  double poisson(double mean) {
    using Distribution = std::poisson_distribution<std::int64_t>;
    return static_cast<double>(Distribution(std::clamp(mean, 1e-300, 1e15))(random));
  }
};

}  // namespace

std::vector<ColumnFacts> unit_columns(const Family& family, std::size_t count) {
  std::vector<ColumnFacts> columns(count);
  for (std::size_t c = 0; c < count; ++c) {
    columns[c].name = count == 1 ? "y" : "y" + std::to_string(c);
    Profile& profile = columns[c].profile;
    profile.scale = {family.axis == Axis::real ? 0.0 : 1.0, 1};
    profile.lowest = profile.scale.centre - 0.5;
    profile.highest = profile.scale.centre + 0.5;
    profile.distinct = SIZE_MAX;
  }
  return columns;
}

std::vector<double> draw_row(const Model& model, const Parts& parts, int component, HostRandom& random, double given) {
  std::vector<double> row;
  Variates variates{random};
  const double* u = &parts[component * model.part_size() + 1];
  kernels::Families::visit(model.family->id, [&]<class F>(F) {
    for (const ColumnFacts& column : model.columns) {
      row.push_back(column.centre + column.scale * F::draw(u + row.size() * F::slots, given, variates));
    }
  });
  return row;
}

}  // namespace manychain
