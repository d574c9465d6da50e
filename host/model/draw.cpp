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
  double log_gamma(double shape) { return random.log_gamma(shape); }
  double binomial(double trials, double p) {
    using Distribution = std::binomial_distribution<std::int64_t>;
    return static_cast<double>(Distribution(static_cast<std::int64_t>(trials), p)(random));
  }
  double poisson(double mean) {
    using Distribution = std::poisson_distribution<std::int64_t>;
    return static_cast<double>(Distribution(std::clamp(mean, 1e-300, 1e15))(random));
  }
};

}  // namespace

std::vector<ColumnFacts> unit_columns(const Family& family, std::size_t count) {
  Profile profile;
  profile.scale = {family.axis == Axis::real ? 0.0 : 1.0, 1};
  profile.lowest = profile.scale.centre - 0.5;
  profile.highest = profile.scale.centre + 0.5;
  profile.distinct = SIZE_MAX;
  std::vector<ColumnFacts> columns;
  for (std::size_t c = 0; c < count; ++c) {
    columns.push_back(column_facts(count == 1 ? "y" : "y" + std::to_string(c), family.axis, profile));
  }
  return columns;
}

std::vector<double> draw_row(const Model& model, const Parts& parts, int component, HostRandom& random, double given) {
  std::vector<double> row(model.columns.size());
  Variates variates{random};
  const double* u = &parts[component * model.part_size() + 1];
  if (model.family->given == Given::error) given = kernels::square(given / model.columns[0].scale);
  kernels::Families::visit(model.family->id, [&]<class F>(F) {
    if constexpr (F::joint) {
      F::draw_jointly(u, static_cast<int>(row.size()), variates, row.data());
    } else {
      for (std::size_t c = 0; c < row.size(); ++c) row[c] = F::draw(u + c * F::slots, given, variates);
    }
  });
  for (std::size_t c = 0; c < row.size(); ++c) row[c] = model.columns[c].value(row[c]);
  return row;
}

}  // namespace manychain
