// A mixture model with its priors, laid out for the kernels.
#include "host/model/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/model/entries.hpp"
#include "host/model/priors.hpp"
#include "kernels/correlation.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

bool same_priors(const Model& model, int a, int b) {
  const auto known = [&](int k, int i) { return model.known[k * model.part_size() + i]; };
  if (model.concentration[a] != model.concentration[b] || known(a, 0) != known(b, 0)) return false;
  if (model.wishart_degrees.size() > 1) {
    const std::size_t size = model.wishart.size() / model.components;
    const auto factor = [&](int k) { return std::span(model.wishart).subspan(k * size, size); };
    if (!std::ranges::equal(factor(a), factor(b))) return false;
  }
  for (int slot = 0; slot < model.slots; ++slot) {
    const int first = model.source[a * model.slots + slot];
    const int second = model.source[b * model.slots + slot];
    if (first < 0 || second < 0) {
      if (first != second || known(a, 1 + slot) != known(b, 1 + slot)) return false;
    } else if (model.priors[first - model.log_ratios] != model.priors[second - model.log_ratios]) {
      return false;
    }
  }
  return true;
}

void group_components(Model& model) {
  std::vector<int> place(model.components, 1);
  model.previous.assign(model.components, -1);
  for (int k = 1; k < model.components; ++k) {
    int before = k - 1;
    while (before >= 0 && !same_priors(model, before, k)) --before;
    if (before < 0) continue;
    model.previous[k] = before;
    place[k] = place[before] + 1;
    model.log_labellings += std::log(place[k]);
  }
}

/// A redrawn component comes from a logistic distribution that covers the central 80% of every component's prior.
void describe_slots(Model& model) {
  for (int slot = 0; slot < model.slots; ++slot) {
    const Parameter& parameter = model.parameter(slot);
    const int first = model.is_pair(slot) ? slot : slot - slot % model.column_slots();
    const double trials = model.is_pair(slot) ? 1 : std::max(model.columns[slot / model.column_slots()].trials, 1.0);
    kernels::Slot<double> moves{.movable = !is_shared(model, slot),
                                .unit_slot = first + parameter.unit_from,
                                .unit_power = parameter.unit_power,
                                .mean_power = parameter.mean_power,
                                .log_unit = std::log(parameter.unit / std::sqrt(trials))};
    double low = kernels::infinity;
    double high = -kernels::infinity;
    for (int k = 0; k < model.components; ++k) {
      const int source = model.source[k * model.slots + slot];
      if (source < 0) moves.movable = false;
      if (source < 0 || model.previous[k] >= 0) continue;
      const Coordinate& coordinate = model.coordinates[source - model.log_ratios];
      low = std::min(low, coordinate.quantile(0.1));
      high = std::max(high, coordinate.quantile(0.9));
    }
    if (low < high) {
      moves.birth_centre = std::midpoint(low, high);
      moves.birth_scale = (high - low) / (2 * std::log(9));
    }
    if (parameter.base >= 0 && moves.movable && model.slot_moves[first + parameter.base].movable) {
      moves.base = first + parameter.base;
      moves.birth_centre -= model.slot_moves[moves.base].birth_centre;
    }
    model.slot_moves.push_back(moves);
  }
}

void list_quantities(Model& model) {
  for (int k = 0; k < model.components; ++k) {
    model.quantities.push_back(
        {entry_name(model, k, weight_slot), k * model.part_size(), {Link::log}, model.log_ratios == 0});
  }
  const auto list = [&](int first, int last, int stride) {
    for (int k = 0; k < (is_shared(model, first) ? 1 : model.components); ++k) {
      for (int slot = first; slot < last; slot += stride) {
        model.quantities.push_back({entry_name(model, k, slot), k * model.part_size() + 1 + slot, model.units(slot),
                                    model.source[k * model.slots + slot] < 0});
      }
    }
  };
  for (int first = 0; first < model.column_slots(); ++first)
    list(first, model.slots - model.pairs, model.column_slots());
  list(model.slots - model.pairs, model.slots, 1);
}

}  // namespace

Units Model::units(int slot) const {
  const Parameter& own = parameter(slot);
  if (is_pair(slot)) return {own.link};
  const ColumnFacts& column = columns[slot / column_slots()];
  const double unit = family->axis == Axis::ratio ? std::exp(column.centre) : column.scale;
  return {own.link, own.link == Link::identity ? column.centre : 0, std::pow(unit, own.units)};
}

std::pair<int, int> Model::pair_of(int slot) const {
  const int count = static_cast<int>(columns.size());
  const int index = slot - (slots - pairs);
  int i = 0;
  while (kernels::pair_index(count, i, count - 1) < index) ++i;
  return {i, index - kernels::pair_index(count, i, 0)};
}

bool Model::symmetric() const { return std::ranges::count(previous, -1) == 1; }

kernels::Mixture<double> Model::view() const {
  const int count = static_cast<int>(columns.size());
  return {family->id,
          components,
          count,
          slots,
          log_ratios,
          dimension(),
          1 + count * family->constants + pairs,
          span_of(source),
          span_of(known),
          span_of(concentration),
          span_of(priors),
          shared_rate_power,
          pairs,
          span_of(wishart)};
}

Model make_model(const Family& family, std::vector<ColumnFacts> columns, const Options& options, int components) {
  if (components < 1 || components > most_components) {
    throw InputError(fmt::format("-k must lie between 1 and {}, not {}", most_components, components));
  }
  Model model;
  model.family = &family;
  model.columns = std::move(columns);
  model.components = components;
  const int count = static_cast<int>(model.columns.size());
  if (family.joint && count > kernels::most_joint_columns) {
    throw InputError(fmt::format("--family {} takes up to {} columns", family.name, kernels::most_joint_columns));
  }
  model.pairs = family.joint ? kernels::pair_count(count) : 0;
  model.slots = model.column_slots() * count + model.pairs;
  model.equal_scale = options.equal_scale;
  if (model.equal_scale && std::ranges::all_of(family.parameters, [](const Parameter& p) { return p.spread != 1; })) {
    throw InputError(
        fmt::format("--equal-scale does not go with --family {}, which has no sigma to share", family.name));
  }
  if (components * model.part_size() > most_dimensions) {
    throw InputError(fmt::format("this model has {} parameters, and the limit is {}. Use fewer components or columns",
                                 components * model.part_size(), most_dimensions));
  }
  assign_priors(model, options.priors);
  group_components(model);
  describe_slots(model);
  list_quantities(model);
  return model;
}

}  // namespace manychain
