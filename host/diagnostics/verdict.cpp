// Turns statistics into problems: one for each kind, naming the worst parameters and what to do.
#include "host/diagnostics/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <functional>

#include "host/diagnostics/distributions.hpp"
#include "host/support/sort.hpp"

namespace manychain::diagnostics {
namespace {

/// The limit that Vehtari and others (2021) recommend, which users will apply to the same draws in ArviZ.
constexpr double rhat_limit = 1.01;
constexpr std::size_t most_named = 3;

struct Parameter {
  std::size_t name;  ///< Its place in `Draws::names`.
  const Summary* summary;
  const Evidence* evidence;
};
using Parameters = std::vector<Parameter>;

/// The parameters whose `measure` is above `limit`, worst first.
Parameters above(double limit, const Parameters& parameters, const std::function<double(Parameter)>& measure) {
  Parameters found;
  std::ranges::copy_if(parameters, std::back_inserter(found), [&](Parameter p) { return measure(p) > limit; });
  std::ranges::stable_sort(found, std::greater(), measure);
  return found;
}

/// Such as "a, b, c and 4 more".
std::string list_of(std::size_t count, const std::function<std::string(std::size_t)>& item) {
  std::string text = item(0);
  for (std::size_t i = 1; i < std::min(count, most_named); ++i) text += (i + 1 == count ? " and " : ", ") + item(i);
  return count > most_named ? fmt::format("{} and {} more", text, count - most_named) : text;
}

/// The names, each with a statistic in brackets if one is given and finite.
std::string names_of(const Parameters& parameters, double Summary::*statistic = nullptr, int decimals = 0) {
  return list_of(parameters.size(), [&](std::size_t i) {
    const Summary& summary = *parameters[i].summary;
    if (statistic == nullptr || !std::isfinite(summary.*statistic)) return summary.name;
    return fmt::format("{} ({:.{}f})", summary.name, summary.*statistic, decimals);
  });
}

/// Says why statistics are missing.
void explain_unknowns(const Draws& draws, const Parameters& parameters, std::vector<Problem>& problems) {
  if (const auto bad = above(0, parameters, [](Parameter p) { return p.evidence->finite ? 0 : 1; }); !bad.empty()) {
    problems.push_back({"non-finite", fmt::format("Some draws of {} are missing or infinite, so no statistics are "
                                                  "given there. A prior may be so wide that they overflow.",
                                                  names_of(bad))});
  }
  if (draws.draws < fewest_draws) {
    problems.push_back({"too-few-draws", fmt::format("R-hat and ESS need {} draws in each chain, and there are {}. "
                                                     "Keep 32 draws or more.",
                                                     fewest_draws, draws.draws)});
    return;
  }
  if (const auto bad = above(0, parameters, [](Parameter p) { return p.evidence->constant ? 1 : 0; }); !bad.empty()) {
    problems.push_back(
        {"constant",
         fmt::format("All draws of {} are the same, so R-hat and ESS are undefined. Unless "
                     "the value is fixed by design (then --ignore it), the sampler is stuck: check its starts "
                     "and step size.",
                     names_of(bad))});
  }
  if (draws.chains == 1) {
    problems.push_back({"one-chain", "R-hat compares chains, and there is only one. Run 4 or more, started apart."});
  }
}

bool moved_in(Parameter p, std::size_t chain) { return !p.evidence->moved.empty() && p.evidence->moved[chain]; }

/// The parameter whose draws repeat least.
Parameter liveliest(const Parameters& parameters) {
  return std::ranges::min(parameters, {}, [](Parameter p) { return p.evidence->repeat_rate; });
}

void check_frozen(const Draws& draws, const Parameters& parameters, Diagnosis& diagnosis) {
  std::vector<std::size_t> frozen;
  for (std::size_t chain = 0; chain < draws.chains; ++chain) {
    const auto moved = [chain](Parameter p) { return !p.evidence->finite || moved_in(p, chain); };
    if (std::ranges::none_of(parameters, moved)) frozen.push_back(chain);
  }
  diagnosis.frozen_chains = frozen.size();
  if (frozen.empty()) return;

  // A short chain may reject every proposal by chance. The number that do so is about Poisson.
  const double repeat_rate = liveliest(parameters).evidence->repeat_rate;
  const double expected = static_cast<double>(draws.chains) * std::pow(repeat_rate, draws.draws - 1);
  const bool by_chance = frozen.size() < draws.chains &&
                         1 - gamma_tail(static_cast<double>(frozen.size()), expected) > false_alarm_for_each_kind;
  diagnosis.problems.push_back(
      {"frozen",
       fmt::format("{} of {} chains never moved (counting from 0: {}). {}", frozen.size(), draws.chains,
                   list_of(frozen.size(), [&](std::size_t i) { return std::to_string(frozen[i]); }),
                   by_chance ? "Chance explains that in chains this short; more thinning would prevent it."
                             : "They are stuck where their proposals are all rejected: use more burn-in and more "
                               "thinning, or other starts."),
       by_chance});
}

/// Chains run from one seed are copies, whose agreement passes for convergence.
void check_copies(const Draws& draws, const Parameters& parameters, std::vector<Problem>& problems) {
  // A few moves among a few values could match by chance.
  constexpr double fewest_moves = 20;
  const Parameter p = liveliest(parameters);
  if ((1 - p.evidence->repeat_rate) * static_cast<double>(draws.draws - 1) < fewest_moves) return;
  const double* const last = draws.row(draws.draws - 1, p.name);
  std::vector<double> ends(last, last + draws.chains);
  sort_values(ends);
  if (std::ranges::adjacent_find(ends) == ends.end()) return;

  const auto compare = [&](std::size_t one, std::size_t other) {
    for (std::size_t draw = 0; draw < draws.draws; ++draw) {
      const double* const row = draws.row(draw, p.name);
      if (row[one] != row[other]) return row[one] <=> row[other];
    }
    return std::partial_ordering::equivalent;
  };
  std::vector<std::size_t> chains;
  for (std::size_t chain = 0; chain < draws.chains; ++chain) {
    if (moved_in(p, chain)) chains.push_back(chain);
  }
  std::ranges::stable_sort(chains, [&](auto one, auto other) { return std::is_lt(compare(one, other)); });
  const auto twin =
      std::ranges::adjacent_find(chains, [&](auto one, auto other) { return std::is_eq(compare(one, other)); });
  if (twin == chains.end()) return;
  problems.push_back({"copied-chains", fmt::format("Chains {} and {} (counting from 0) have the same draws of {}, so "
                                                   "their agreement means nothing. Give each chain its own seed.",
                                                   twin[0], twin[1], p.summary->name)});
}

void check_mixing(const Study& study, double ess_floor, const Parameters& parameters, std::vector<Problem>& problems) {
  if (const auto bad = above(rhat_limit, parameters, [](Parameter p) { return p.summary->rhat; }); !bad.empty()) {
    problems.push_back({"rhat", fmt::format("R-hat is above {} for {}: each chain has seen too little of the "
                                            "posterior. Run the chains for longer, with more draws or more thinning.",
                                            rhat_limit, names_of(bad, &Summary::rhat, 4))});
  }
  if (const auto bad = above(-study.false_alarm, parameters, [](Parameter p) { return -p.evidence->superchain_p; });
      !bad.empty()) {
    problems.push_back({"nested-rhat", fmt::format("The chains still remember their starts: superchains differ by more "
                                                   "than chance in {}. Use more burn-in.",
                                                   names_of(bad))});
  }
  if (const auto bad = above(-study.false_alarm, parameters, [](Parameter p) { return -p.evidence->drift_p; });
      !bad.empty()) {
    problems.push_back({"drift", fmt::format("The chains are still drifting: early and late draws of {} differ in "
                                             "location or spread by more than chance. Use more burn-in.",
                                             names_of(bad))});
  }
  if (const auto bad = above(-ess_floor, parameters, [](Parameter p) { return -p.summary->ess; }); !bad.empty()) {
    problems.push_back({"ess", fmt::format("The effective sample size is under {:.0f} for {}. Keep more draws, or run "
                                           "more chains.",
                                           ess_floor, names_of(bad, &Summary::ess))});
  }
}

}  // namespace

void give_verdict(const Study& study, const DiagnoseOptions& options, std::span<const Evidence> evidence,
                  Diagnosis& diagnosis) {
  Parameters judged;
  for (std::size_t name = 0; name < evidence.size(); ++name) {
    if (options.known.empty() || !options.known[name])
      judged.push_back({name, &diagnosis.parameters[name], &evidence[name]});
  }
  if (!judged.empty()) {
    explain_unknowns(study.draws, judged, diagnosis.problems);
    if (study.draws.draws > 1) check_frozen(study.draws, judged, diagnosis);
    check_copies(study.draws, judged, diagnosis.problems);
    check_mixing(study, options.ess, judged, diagnosis.problems);
  }
  diagnosis.converged = std::ranges::all_of(diagnosis.problems, &Problem::advice);
}

}  // namespace manychain::diagnostics
