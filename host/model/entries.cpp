// Which of a model's entries a statement speaks of, and what it says of each.
#include "host/model/entries.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/model/covariance.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

/// The slot within a column, and the power.
std::pair<int, double> find_parameter(const Model& model, std::string_view name) {
  if (name == "w") return {weight_slot, 1};
  std::string names = "w";
  for (int slot = 0; slot < model.column_slots(); ++slot) {
    const std::string_view own = model.parameter(slot).name;
    if (own == name) return {slot, 1};
    if (own == "sigma" && (name == "sigma2" || name == "tau")) return {slot, name == "tau" ? -2 : 2};
    names += fmt::format(", {}{}", own, own == "sigma" ? " (or sigma2, or tau)" : "");
  }
  if (model.family->joint) names += ", corr, cov";
  throw InputError(fmt::format("a {} mixture has no parameter '{}'. It has: {}", model.family->name, name, names));
}

/// One way in which a parameter is indexed.
struct Extent {
  std::string_view counts;
  int size = 1;
  int chosen = every_index;
};

/// Lists run over the extents that no index has fixed, components first.
double pick(const Argument& argument, std::span<const Extent> extents, std::span<const int> at) {
  std::size_t depth = 0;
  std::size_t place = 0;
  for (std::size_t i = 0; i < extents.size() && depth < argument.shape.size(); ++i) {
    if (extents[i].chosen != every_index) continue;
    if (argument.shape[depth] != extents[i].size) {
      throw InputError(fmt::format("a list gives one value for each {}: that is {}, not {}", extents[i].counts,
                                   extents[i].size, argument.shape[depth]));
    }
    place = place * extents[i].size + at[i];
    ++depth;
  }
  if (depth < argument.shape.size()) throw InputError("there is a list where one number is needed");
  return argument.numbers[place];
}

}  // namespace

bool is_shared(const Model& model, int slot) {
  return slot != weight_slot && model.equal_scale && (model.is_pair(slot) || model.parameter(slot).spread == 1);
}

std::vector<Entry> entries_of(const Model& model, const Statement& statement) {
  if (model.family->joint && (statement.name == "corr" || statement.name == "cov")) {
    return matrix_entries(model, statement);
  }
  const auto [slot, power] = find_parameter(model, statement.name);
  const bool by_component = !is_shared(model, slot);
  const bool by_column = slot != weight_slot && model.columns.size() > 1;
  std::vector<Extent> extents;
  if (by_component) extents.push_back({"component", model.components});
  if (by_column) extents.push_back({"column", static_cast<int>(model.columns.size())});
  if (statement.indices.size() > extents.size()) {
    throw InputError(fmt::format("there are too many indices: an entry is written {}", entry_name(model, 0, slot)));
  }
  for (std::size_t i = 0; i < statement.indices.size(); ++i) {
    extents[i].chosen = statement.indices[i];
    if (extents[i].chosen >= extents[i].size) {
      throw InputError(fmt::format("there is no {} {}: indices run from 0 to {}", extents[i].counts, extents[i].chosen,
                                   extents[i].size - 1));
    }
  }

  std::vector<Entry> entries;
  for (int k = 0; k < model.components; ++k) {
    for (int column = 0; column < (by_column ? extents.back().size : 1); ++column) {
      const std::array<int, 2> at = {by_component ? k : column, column};
      bool meant = true;
      for (std::size_t i = 0; i < extents.size(); ++i) {
        meant = meant && (extents[i].chosen == every_index || extents[i].chosen == at.at(i));
      }
      if (!meant) continue;
      Entry entry{k, slot + column * model.column_slots(), power, {}};
      for (const Argument& argument : statement.arguments) entry.arguments.push_back(pick(argument, extents, at));
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

std::string entry_name(const Model& model, int component, int slot) {
  if (slot == weight_slot) return fmt::format("w[{}]", component);
  const char* name = model.parameter(slot).name;
  if (model.is_pair(slot)) {
    const auto [i, j] = model.pair_of(slot);
    return fmt::format("{}[{}{},{}]", name, model.equal_scale ? "" : fmt::format("{},", component), i, j);
  }
  const int column = slot / model.column_slots();
  if (is_shared(model, slot)) return model.columns.size() > 1 ? fmt::format("{}[{}]", name, column) : name;
  if (model.columns.size() > 1) return fmt::format("{}[{},{}]", name, component, column);
  return fmt::format("{}[{}]", name, component);
}

double entry_coordinate(const Model& model, const Entry& entry) {
  const Units units = entry.slot == weight_slot ? Units{Link::log} : model.units(entry.slot);
  const double given = entry.arguments[0];
  const double coordinate = units.coordinate(entry.power == 1 ? given : std::pow(given, 1 / entry.power));
  if (!std::isfinite(coordinate)) {
    throw InputError(fmt::format("{} must be {}, not {}", entry_name(model, entry.component, entry.slot),
                                 units.link == Link::logit ? "between 0 and 1" : "above 0", given));
  }
  return coordinate;
}

void complete_weights(const Model& model, std::vector<double>& parts) {
  const auto log_weight = [&](int k) -> double& { return parts[static_cast<std::size_t>(k) * model.part_size()]; };
  double total = 0;
  int missing = 0;
  for (int k = 0; k < model.components; ++k) {
    missing += std::isnan(log_weight(k)) ? 1 : 0;
    total += std::isnan(log_weight(k)) ? 0 : std::exp(log_weight(k));
  }
  // Weights typed to two decimals, such as three of 0.33, are meant to sum to 1.
  if (missing == 0 ? std::abs(total - 1) > 0.0101 : total >= 1) {
    throw InputError(fmt::format("the weights w must sum to 1, but those given sum to {:g}", total));
  }
  for (int k = 0; k < model.components; ++k) {
    if (std::isnan(log_weight(k))) log_weight(k) = std::log((1 - total) / missing);
    if (missing == 0) log_weight(k) -= std::log(total);
  }
}

}  // namespace manychain
