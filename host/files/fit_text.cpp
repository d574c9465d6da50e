// The sections of a fit's summary.
#include "host/files/fit_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/files/text.hpp"

namespace manychain {
namespace {

constexpr std::size_t page_width = 100;

std::string labelled(std::string_view label, std::string_view text) {
  constexpr std::size_t indent = 10;
  return wrapped(fmt::format("{:<{}}{}", label, indent, text), page_width, indent) + '\n';
}

/// A heavy tail inflates the sd, so the digits follow the central interval where that is narrower.
double spread_of(const Summary& parameter) {
  const double interval = parameter.q95 - parameter.q5;
  return interval > 0 ? std::min(parameter.sd, interval) : parameter.sd;
}

}  // namespace

std::vector<TextRow> parameter_rows(const Diagnosis& diagnosis) {
  std::vector<TextRow> rows = {{"parameter", "mean", "sd", "5%", "50%", "95%", "mcse", "ess", "rhat"}};
  for (const Summary& parameter : diagnosis.parameters) {
    TextRow& row = rows.emplace_back(TextRow{parameter.name});
    for (const double value : {parameter.mean, parameter.sd, parameter.q5, parameter.q50, parameter.q95}) {
      row.push_back(to_resolution(value, spread_of(parameter)));
    }
    row.push_back(to_resolution(parameter.mcse, 10 * parameter.mcse));
    row.push_back(with_commas(parameter.ess));
    row.push_back(with_decimals(parameter.rhat, 3));
  }
  return rows;
}

std::vector<Fact> model_facts(const Fit& fit) {
  std::string data = fmt::format("{} in column{} {}", counted(fit.observations, "observation"),
                                 fit.columns.size() == 1 ? "" : "s", joined(fit.columns, ", "));
  if (fit.rows_skipped > 0) data += "; " + counted(fit.rows_skipped, "row") + " skipped for a missing value";
  return {{"Data", data},
          {"Model", counted(fit.k, fit.family + " component") + (fit.equal_scale ? " of equal scale" : "") +
                        (fit.comparison.empty() ? "" : ", the most probable number")}};
}

std::vector<Fact> run_facts(const Fit& fit) {
  std::vector<std::string> rates;
  for (const auto& [move, rate] : fit.acceptance) rates.push_back(move + ' ' + with_decimals(100 * rate, 0) + '%');
  return {{"Chains",
           fmt::format("{}, each with {} and {} (thin {}); seed {}", with_commas(fit.draws.chains),
                       counted(fit.burn_in, "burn-in step"), counted(fit.draws.draws, "draw"), fit.thin, fit.seed)},
          {"Accepted", joined(rates, ", ")},
          {"Device", fmt::format("{} ({}), {} precision", fit.device, fit.hardware, fit.precision)}};
}

std::vector<TextRow> mode_rows(const Fit& fit) {
  constexpr std::size_t most_shown = 6;
  std::vector<TextRow> rows = {{"mode"}, {"mass"}};
  for (const Summary& parameter : fit.parameters) rows.push_back({parameter.name});
  for (std::size_t place = 0; place < std::min(most_shown, fit.modes.size()); ++place) {
    const Mode& mode = fit.modes[place];
    rows[0].push_back(std::to_string(place));
    rows[1].push_back(mode.mass < 0.0005 ? "<0.001" : with_decimals(mode.mass, 3));
    for (std::size_t i = 0; i < mode.parameters.size(); ++i) {
      rows[i + 2].push_back(to_resolution(mode.parameters[i], spread_of(fit.parameters[i])));
    }
  }
  return rows;
}

std::string facts_text(const std::vector<Fact>& facts) {
  std::string text;
  for (const Fact& fact : facts) text += labelled(fact.label, fact.text);
  return text;
}

/// A prior stays on one line, so that it can be pasted after --prior.
std::string priors_text(const std::vector<std::string>& priors) {
  std::string text;
  for (const std::string& prior : priors) text += fmt::format("{:<10}{}\n", text.empty() ? "Priors" : "", prior);
  return text;
}

std::string problems_text(const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) {
    text += labelled(problem.advice ? "Advice" : "Problem", fmt::format("[{}] {}", problem.kind, problem.message));
  }
  return text;
}

namespace {

std::string parameters_text(const Diagnosis& diagnosis) { return aligned(parameter_rows(diagnosis)); }

std::string model_text(const Fit& fit) { return facts_text(model_facts(fit)) + priors_text(fit.priors); }

std::string run_text(const Fit& fit) { return facts_text(run_facts(fit)); }

std::string modes_text(const Fit& fit) {
  const std::vector<TextRow> rows = mode_rows(fit);
  const std::size_t shown = rows[0].size() - 1;
  const std::string rest = shown < fit.modes.size() ? fmt::format("; these are the {} heaviest", shown) : "";
  return fmt::format("The posterior has {} modes{}.\n{}", fit.modes.size(), rest, aligned(rows));
}

std::string comparison_text(const Fit& fit) {
  std::vector<TextRow> rows = {{"K", "log evidence", "se", "probability", "converged"}};
  for (const Comparison& entry : fit.comparison) {
    rows.push_back({std::to_string(entry.k), with_decimals(entry.log_evidence.value, 3),
                    with_decimals(entry.log_evidence.se, 3), with_decimals(entry.probability, 3),
                    entry.converged ? "yes" : "no", entry.k == fit.k ? "<- shown above" : ""});
  }
  return aligned(rows);
}

}  // namespace

std::string verdict_text(const Diagnosis& diagnosis) {
  std::string text = diagnosis.converged ? "Converged: the chains agree, and the draws pass every check.\n"
                                         : "NOT CONVERGED: do not trust the numbers below.\n";
  return text + problems_text(diagnosis.problems);
}

std::string summary_text(const Diagnosis& diagnosis) {
  return verdict_text(diagnosis) + '\n' + parameters_text(diagnosis);
}

std::string summary_text(const Fit& fit) {
  std::vector<std::string> sections = {verdict_text(fit), model_text(fit) + run_text(fit), parameters_text(fit)};
  if (fit.modes.size() > 1) sections.push_back(modes_text(fit));
  if (!fit.comparison.empty()) {
    sections.push_back(comparison_text(fit));
  } else if (fit.log_evidence) {
    sections.push_back(fmt::format("Log evidence {} (se {})\n", with_decimals(fit.log_evidence->value, 3),
                                   with_decimals(fit.log_evidence->se, 3)));
  }
  return joined(sections, "\n");
}

}  // namespace manychain
