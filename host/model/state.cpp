// Single states of a model, through the kernels' own functions.
#include "host/model/state.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "host/model/covariance.hpp"
#include "kernels/parts.hpp"
#include "kernels/prior.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

kernels::Lanes<double> lanes(std::vector<double>& values) { return {values.data()}; }

void set_part(const Model& model, const Entry& entry, bool within_priors, Parts& parts) {
  const double coordinate = entry_coordinate(model, entry);
  const std::size_t part = entry.component * model.part_size() + 1 + entry.slot;
  const int source = entry.slot == weight_slot ? model.log_ratios - 1 : model.source[part - 1 - entry.component];
  const std::string name = entry_name(model, entry.component, entry.slot);
  if (source < 0) {
    if (std::abs(coordinate - model.known[part]) < 1e-9) return;
    throw InputError(fmt::format("{} has a known value, which is not {}", name, entry.arguments[0]));
  }
  if (within_priors && entry.slot != weight_slot) {
    const auto& prior = model.priors[source - model.log_ratios];
    if (coordinate <= prior.lower || coordinate >= prior.upper) {
      const Units units = model.units(entry.slot);
      throw InputError(fmt::format("{} = {:g} is outside its prior, which lies strictly between {:g} and {:g}", name,
                                   units.value(coordinate), units.value(prior.lower), units.value(prior.upper)));
    }
  }
  parts[part] = coordinate;
}

}  // namespace

Parts parts_of(const Model& model, State state) {
  Parts parts(model.known.size());
  kernels::expand(model.view(), lanes(state), lanes(parts));
  return parts;
}

State state_of(const Model& model, Parts parts) {
  State state(model.dimension());
  kernels::contract(model.view(), lanes(parts), lanes(state));
  return state;
}

State sorted_state(const Model& model, std::span<const double> key, State state) {
  kernels::Job<double> job;
  job.mixture = model.view();
  job.tuning.previous = span_of(model.previous);
  job.tuning.key = span_of(key);
  Parts parts = parts_of(model, std::move(state));
  std::vector<double> keys(model.components);
  kernels::sort_parts(job, lanes(parts), lanes(keys));
  return state_of(model, std::move(parts));
}

std::vector<double> location_key(const Model& model) {
  std::vector<double> key(model.part_size());
  for (int slot = 0; slot < model.column_slots(); ++slot) key[1 + slot] = model.parameter(slot).location;
  return key;
}

double log_prior_of(const Model& model, State state) {
  Parts parts = parts_of(model, state);
  return kernels::log_prior(model.view(), lanes(state), lanes(parts));
}

State draw_prior(const Model& model, HostRandom& random) {
  State state;
  const double last = random.log_gamma(model.concentration.back());
  for (int k = 0; k < model.log_ratios; ++k) state.push_back(random.log_gamma(model.concentration[k]) - last);
  const double log_beta = random.log_gamma(SharedRate::shape);
  for (std::size_t i = 0; i < model.coordinates.size(); ++i) {
    const auto& prior = model.priors[i];
    state.push_back(prior.shape == kernels::Shape::shared_rate
                        ? (random.log_gamma(2) - log_beta - std::log(prior.scale)) / prior.power
                        : model.coordinates[i].quantile(random.uniform()));
  }
  draw_wishart(model, random, state);
  pull_within_bounds(model, state);
  return state;
}

void pull_within_bounds(const Model& model, State& state) {
  for (std::size_t i = 0; i < model.priors.size(); ++i) {
    const auto& prior = model.priors[i];
    double& value = state[model.log_ratios + i];
    const double margin = 1e-3 * std::min(prior.upper - prior.lower, 1.0);
    // The kernels compare in single precision.
    if (static_cast<float>(value) <= static_cast<float>(prior.lower)) value = prior.lower + margin;
    if (static_cast<float>(value) >= static_cast<float>(prior.upper)) value = prior.upper - margin;
  }
}

Parts parse_parts(const Model& model, std::string_view text, std::string_view option, bool within_priors) {
  const std::vector<Statement> statements = parse_values(text, option);
  Parts parts = parts_of(model, State(model.dimension(), std::numeric_limits<double>::quiet_NaN()));
  try {
    bool weights = false;
    std::vector<Entry> entries;
    for (const Statement& statement : statements) {
      weights = weights || statement.name == "w";
      for (Entry& entry : entries_of(model, statement)) entries.push_back(std::move(entry));
    }
    std::vector<Entry*> values(entries.size());
    std::iota(values.begin(), values.end(), entries.data());
    make_partial(model, values);
    for (const Entry& entry : entries) set_part(model, entry, within_priors, parts);
    if (weights) complete_weights(model, parts);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} '{}': {}", option, text, error.what()));
  }
  return parts;
}

}  // namespace manychain
