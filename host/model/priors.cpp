// Settles which prior each of a model's entries gets: the user's, or the default.
#include "host/model/priors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/model/entries.hpp"
#include "host/model/law.hpp"
#include "host/support/digits.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

enum class Origin : std::uint8_t { by_default, richardson_green, user };

struct Source {
  Statement statement;
  Origin origin = Origin::user;
  bool used = false;
};

/// The statement that has the last word on a part.
struct Claim {
  Source* source = nullptr;
  Entry entry;
};

Statement law_statement(const Model& model, int slot, const Law& law) {
  Statement statement{model.parameter(slot).name, {}, std::string(law_name(law)), {}, {}, {}};
  if (model.columns.size() > 1) {
    if (!is_shared(model, slot)) statement.indices.push_back(every_index);
    statement.indices.push_back(slot / model.column_slots());
  }
  for (std::size_t i = 0; i < law_arity(law); ++i) {
    const double value = law.arguments[i];
    const bool logarithm = law.distribution == Distribution::lognormal && i == 0;
    statement.arguments.push_back({{logarithm ? std::round(value * 1000) / 1000 : significant(value, 15)}, {}});
  }
  if (std::isfinite(law.lower) && law.lower != 0) statement.lower = significant(law.lower, 4);
  if (std::isfinite(law.upper)) statement.upper = significant(law.upper, 4);
  return statement;
}

void add_richardson_green(Model& model, std::vector<Source>& sources) {
  if (model.family->name != "normal" || model.columns.size() != 1) {
    throw InputError("--prior richardson-green is for a normal mixture of one column");
  }
  const Profile& profile = model.columns[0].profile;
  const double range = profile.highest - profile.lowest;
  if (range == 0) throw InputError("--prior richardson-green is scaled by the data's range, which is 0 here");
  model.shared_rate = {10 / (range * range)};
  const Law location{Distribution::normal, {std::midpoint(profile.lowest, profile.highest), range}};
  sources.push_back({law_statement(model, 0, location), Origin::richardson_green});
  // This stands in for the joint prior wherever a rough shape is enough.
  const Law scale{Distribution::lognormal, {std::log(range / 20), 1.2}};
  sources.push_back({law_statement(model, 1, scale), Origin::richardson_green});
}

/// From the weakest to the strongest.
std::vector<Source> gather_sources(Model& model, const std::vector<std::string>& texts) {
  std::vector<Source> sources = {{{"w", {}, "dirichlet", {{{1}, {}}}, {}, {}}, Origin::by_default}};
  for (int slot = 0; slot < model.slots; ++slot) {
    DataScale scale = model.columns[slot / model.column_slots()].profile.scale;
    if (scale.spread == 0 && model.family->continuous()) scale.spread = 1;  // refused below, if it comes to be used
    const Law law = model.family->default_prior(slot % model.column_slots(), scale);
    sources.push_back({law_statement(model, slot, law), Origin::by_default});
  }
  for (const std::string& text : texts) {
    if (text == "richardson-green" || text == "richardson_green") {
      add_richardson_green(model, sources);
    } else {
      sources.push_back({parse_prior(text)});
    }
  }
  std::ranges::stable_sort(sources, {}, [](const Source& source) {
    const auto& indices = source.statement.indices;
    return std::pair(source.origin, std::ssize(indices) - std::ranges::count(indices, every_index));
  });
  return sources;
}

/// Runs `work`, and names the statement in any message.
template <class Work>
void for_statement(const Statement& statement, Work work) {
  try {
    work();
  } catch (const InputError& error) {
    throw InputError(fmt::format("--prior '{}': {}", to_text(statement), error.what()));
  }
}

/// With two components, a beta or standard uniform prior on one weight is a Dirichlet prior on both.
Statement as_dirichlet(const Model& model, const Statement& statement) {
  const bool truncated = statement.lower || statement.upper;
  const bool plain = statement.arguments.size() == 1 && !truncated;
  if (statement.distribution == "dirichlet" && plain) return statement;
  if (model.components == 2 && statement.indices.size() == 1 && statement.indices[0] != every_index && !truncated) {
    std::vector<double> pair = entries_of(model, statement)[0].arguments;
    const bool flat = statement.distribution == "uniform" && pair == std::vector<double>{0, 1};
    if (flat) pair = {1, 1};
    if (statement.indices[0] == 1) std::ranges::reverse(pair);
    if (flat || (statement.distribution == "beta" && pair.size() == 2)) {
      return {"w", {}, "dirichlet", {{pair, {2}}}, {}, {}};
    }
  }
  throw InputError(
      "the weights take 'w ~ dirichlet(alpha)', known values or, with two components, 'w[0] ~ beta(a, b)'");
}

void assign_weights(Model& model, const std::vector<Claim>& claims) {
  int given = 0;
  const Source* last = claims[0].source;
  for (int k = 0; k < model.components; ++k) {
    const std::size_t part = static_cast<std::size_t>(k) * model.part_size();
    const Claim& claim = claims[part];
    const bool known = claim.source->statement.distribution.empty();
    for_statement(claim.source->statement, [&] {
      if (!known && !(claim.entry.arguments[0] >= 1e-4 && claim.entry.arguments[0] <= 1e9)) {
        throw InputError("alpha must lie between 1e-4 and 1e9");
      }
      model.known[part] = known ? entry_coordinate(model, claim.entry) : std::numeric_limits<double>::quiet_NaN();
    });
    model.concentration.push_back(known ? 1 : claim.entry.arguments[0]);
    given += known ? 1 : 0;
    if (known) last = claim.source;
  }
  if (given > 0) {
    for_statement(last->statement, [&] {
      if (given < model.components - 1) throw InputError("give all the weights, all but one, or none");
      complete_weights(model, model.known);
    });
    for (int k = 0; k < model.components; ++k) {
      Source& source = *claims[static_cast<std::size_t>(k) * model.part_size()].source;
      source.used = source.statement.distribution.empty();
    }
    return;
  }
  model.log_ratios = model.components - 1;
  double total = 0;
  for (int k = 0; k < model.components; ++k) {
    model.known[static_cast<std::size_t>(k) * model.part_size()] = 0;
    total += model.concentration[k];
    model.log_prior_constant -= log_gamma(model.concentration[k]);
  }
  model.log_prior_constant += log_gamma(total);
}

void check_scalable(const Model& model, int slot) {
  const ColumnFacts& column = model.columns[slot / model.column_slots()];
  if (column.profile.distinct > (model.family->continuous() ? 1 : 0)) return;
  std::string cause = fmt::format("column '{}' has no rows to fit", column.name);
  if (column.profile.distinct == 1) {
    cause = column.profile.ties.empty()
                ? fmt::format("column '{}' has only one row", column.name)
                : fmt::format("every value in column '{}' is {}", column.name, column.profile.lowest);
  }
  throw InputError(fmt::format("{}, so the data cannot scale a default prior for {}. Check the data, or give a --prior",
                               cause, model.parameter(slot).name));
}

void add_coordinate(Model& model, const Claim& claim) {
  const Statement& statement = claim.source->statement;
  const Entry& entry = claim.entry;
  Coordinate coordinate{
      entry_name(model, entry.component, entry.slot),    entry.slot,  model.units(entry.slot),
      make_law(statement.distribution, entry.arguments), entry.power, claim.source->origin == Origin::user};
  Law& law = coordinate.law;
  const Link link = coordinate.units.link;
  law.lower = std::max({law.lower, statement.lower.value_or(law.lower), link == Link::identity ? law.lower : 0});
  law.upper = std::min({law.upper, statement.upper.value_or(law.upper), link == Link::logit ? 1 : law.upper});
  CompiledPrior compiled = compile_prior(coordinate);
  if (claim.source->origin == Origin::richardson_green && link == Link::log) {
    // With z = tau / rate, integrating beta out leaves the product of z dz, times Gamma(2K + g) / Gamma(g) over
    // (1 + the sum of z)^(2K + g).
    const double scale = 1 / (model.shared_rate->rate * coordinate.units.scale * coordinate.units.scale);
    compiled.prior = {kernels::Argument::exponential, kernels::Shape::shared_rate, -2, scale, 0, 0, 0, -4};
    const double before = std::max(model.shared_rate_power, SharedRate::shape);
    model.shared_rate_power = before + 2;
    compiled.log_constant = std::log(2 * scale * scale) + log_gamma(before + 2) - log_gamma(before);
  }
  model.log_prior_constant += compiled.log_constant;
  model.priors.push_back(compiled.prior);
  model.coordinates.push_back(std::move(coordinate));
}

void assign_slots(Model& model, const std::vector<Claim>& claims) {
  for (int k = 0; k < model.components; ++k) {
    for (int slot = 0; slot < model.slots; ++slot) {
      const std::size_t part = static_cast<std::size_t>(k) * model.part_size() + 1 + slot;
      const Claim& claim = claims[part];
      if (claim.source->origin == Origin::by_default) check_scalable(model, slot);
      for_statement(claim.source->statement, [&] {
        if (claim.source->statement.distribution.empty()) {
          model.known[part] = entry_coordinate(model, claim.entry);
          model.source.push_back(-1);
        } else if (k > 0 && is_shared(model, slot)) {
          model.source.push_back(model.source[slot]);
        } else {
          model.source.push_back(model.dimension());
          add_coordinate(model, claim);
        }
      });
    }
  }
}

}  // namespace

void assign_priors(Model& model, const std::vector<std::string>& texts) {
  std::vector<Source> sources = gather_sources(model, texts);
  std::vector<Claim> claims(static_cast<std::size_t>(model.components) * model.part_size());
  for (Source& source : sources) {
    for_statement(source.statement, [&] {
      const bool weights = source.statement.name == "w" && !source.statement.distribution.empty();
      for (Entry& entry : entries_of(model, weights ? as_dirichlet(model, source.statement) : source.statement)) {
        Claim& claim = claims[entry.component * model.part_size() + 1 + entry.slot];
        claim = {&source, std::move(entry)};
      }
    });
  }
  for (const Claim& claim : claims) claim.source->used = true;
  model.known.assign(claims.size(), 0);
  assign_weights(model, claims);
  assign_slots(model, claims);

  // The weights first, then each parameter in the family's order.
  const auto place = [&](const Source& source) {
    const auto claim = std::ranges::find(claims, &source, &Claim::source);
    return claim->entry.slot == weight_slot ? weight_slot : claim->entry.slot % model.column_slots();
  };
  for (int slot = weight_slot; slot < model.column_slots(); ++slot) {
    for (const Source& source : sources) {
      if (!source.used || place(source) != slot) continue;
      const bool joint = source.origin == Origin::richardson_green && slot == 1;
      model.prior_text.push_back(joint ? "richardson-green" : to_text(source.statement));
    }
  }
}

}  // namespace manychain
