// Settles which prior each of a model's entries gets: the user's, or the default.
#include "host/model/priors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/model/covariance.hpp"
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
    double value = significant(law.arguments[i], 15);
    if (law.distribution == Distribution::lognormal) {
      value = i == 0 ? rounded_like(value, std::min(law.arguments[1], 1.0), 4) : significant(value, 3);
    }
    statement.arguments.push_back({{value}, {}});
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

/// Rounded rows can lie exactly in a plane, where a component would gain density without bound. So the partial
/// correlations stop where they would make a component of the data's spread half a step thick.
Statement default_correlations(const Model& model) {
  double gap = kernels::infinity;
  for (const ColumnFacts& column : model.columns) {
    if (column.on_axis.resolution > 0) gap = std::min(gap, kernels::square(column.on_axis.resolution / 2) / 2);
  }
  const double most = significant(1 - (std::isinf(gap) ? 1e-8 : significant(std::clamp(gap, 1e-8, 1e-3), 1)), 12);
  return {"corr", {}, "lkj_corr", {{{2}, {}}}, -most, most};
}

/// From the weakest to the strongest.
std::vector<Source> gather_sources(Model& model, const std::vector<std::string>& texts) {
  // A few rows lie close to a plane by chance, so a full covariance would make a component of them too readily.
  const double alpha = model.family->joint ? std::min(static_cast<double>(model.columns.size()), 4.0) : 1;
  std::vector<Source> sources = {{{"w", {}, "dirichlet", {{{alpha}, {}}}, {}, {}}, Origin::by_default}};
  if (model.pairs > 0) sources.push_back({default_correlations(model), Origin::by_default});
  for (int slot = 0; slot < model.slots - model.pairs; ++slot) {
    DataScale scale = model.columns[slot / model.column_slots()].profile.scale;
    if (model.family->continuous()) {  // these are refused below, if they come to be used
      if (scale.spread == 0) scale.spread = 1;
      if (scale.log_spread == 0) scale.log_spread = 1;
    }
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
  if (model.is_pair(slot)) return;
  const ColumnFacts& column = model.columns[slot / model.column_slots()];
  const Family& family = *model.family;
  const int own = slot % model.column_slots();
  const bool follows_data = family.default_prior(own, {}) != family.default_prior(own, {2, 2, 1, 2, 2, 1});
  if (!follows_data || column.profile.distinct > (model.family->continuous() ? 1 : 0)) return;
  std::string cause = fmt::format("column '{}' has no rows to fit", column.name);
  if (column.profile.distinct == 1) {
    // Intervals, and values with errors, are never ties, however many there are.
    const bool sharp = column.on_axis.resolution == 0 && family.given != Given::error;
    cause = sharp && column.profile.ties.empty()
                ? fmt::format("column '{}' has only one row", column.name)
                : fmt::format("every value in column '{}' is {:.15g}", column.name, column.profile.lowest);
  }
  throw InputError(fmt::format("{}, so the data cannot scale a default prior for {}. Check the data, or give a --prior",
                               cause, model.parameter(slot).name));
}

void add_coordinate(Model& model, const Claim& claim) {
  const Statement& statement = claim.source->statement;
  const Entry& entry = claim.entry;
  if (statement.name == "cov") return add_wishart_coordinate(model, entry);
  const bool pair = model.is_pair(entry.slot);
  Coordinate coordinate{entry_name(model, entry.component, entry.slot),
                        entry.slot,
                        model.units(entry.slot),
                        make_law(pair ? "beta" : statement.distribution, entry.arguments),
                        entry.power,
                        claim.source->origin == Origin::user};
  Law& law = coordinate.law;
  const Link link = coordinate.units.link;
  if (statement.lower) law.lower = std::max(law.lower, pair ? (1 + *statement.lower) / 2 : *statement.lower);
  if (statement.upper) law.upper = std::min(law.upper, pair ? (1 + *statement.upper) / 2 : *statement.upper);
  if (link != Link::identity) law.lower = std::max(law.lower, 0.0);
  if (link == Link::logit) law.upper = std::min(law.upper, 1.0);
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

/// An inverse Wishart prior must have the whole of a covariance, and known correlations become partial ones.
void settle_covariances(const Model& model, std::vector<Claim>& claims) {
  for (int k = 0; k < model.components; ++k) {
    const std::span own = std::span(claims).subspan(std::size_t{1} * k * model.part_size() + 1, model.slots);
    const auto is_wishart = [](const Claim& claim) { return claim.source->statement.distribution == "inv_wishart"; };
    const auto wishart = std::ranges::find_if(own, is_wishart);
    std::vector<Entry*> known;
    const Source* last = nullptr;
    for (Claim& claim : own) {
      const int slot = claim.entry.slot;
      if (!model.is_pair(slot) && model.parameter(slot).spread != 1) continue;
      if (wishart != own.end() && claim.source != wishart->source) {
        throw InputError(fmt::format("--prior '{}' covers sigma and corr, so it does not go with --prior '{}'",
                                     to_text(wishart->source->statement), to_text(claim.source->statement)));
      }
      if (!claim.source->statement.distribution.empty()) continue;
      known.push_back(&claim.entry);
      last = claim.source;
    }
    if (last != nullptr) for_statement(last->statement, [&] { make_partial(model, known); });
  }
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
  if (model.family->joint) settle_covariances(model, claims);
  assign_slots(model, claims);

  // The weights first, then each parameter in the family's order.
  const auto place = [&](const Source& source) {
    const auto claim = std::ranges::find(claims, &source, &Claim::source);
    if (model.is_pair(claim->entry.slot)) return model.column_slots();
    return claim->entry.slot == weight_slot ? weight_slot : claim->entry.slot % model.column_slots();
  };
  for (int slot = weight_slot; slot <= model.column_slots(); ++slot) {
    for (const Source& source : sources) {
      if (!source.used || place(source) != slot) continue;
      const bool joint = source.origin == Origin::richardson_green && slot == 1;
      model.prior_text.push_back(joint ? "richardson-green" : to_text(source.statement));
    }
  }
}

}  // namespace manychain
