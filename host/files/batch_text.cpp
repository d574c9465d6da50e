// The tables and the closing overview of a batch.
#include "host/files/batch_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/batch/tally.hpp"

namespace manychain {
namespace {

constexpr std::size_t table_lines = 500;
constexpr std::size_t troubled_shown = 10;
constexpr std::size_t line_width = 100;

void append(TextRow& row, const TextRow& more) { row.insert(row.end(), more.begin(), more.end()); }

TextRow cells_of(const Marginal& marginal) {
  TextRow cells = {marginal.name};
  for (const double value : {marginal.mean, marginal.sd, marginal.q5, marginal.q95}) {
    cells.push_back(to_resolution(value, marginal.sd));
  }
  return cells;
}

/// Such as "id=3 condition=speed".
std::string group_text(const BatchSummary& summary, const std::vector<std::string>& key) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < key.size(); ++i) parts.push_back(summary.by[i] + '=' + key[i]);
  return parts.empty() ? "all rows" : joined(parts, " ");
}

std::string paragraph(std::string_view text, std::size_t indent = 2) {
  return wrapped(text, line_width, indent) + '\n';
}

std::string scenario_text(const BatchSummary& summary, const ScenarioSummary& scenario) {
  std::vector<std::string> sentences;
  if (scenario.ks.size() > 1) {
    std::vector<std::string> counts;
    for (const auto& [k, best] : scenario.ks)
      counts.push_back(fmt::format("K = {} in {}", k, counted(static_cast<double>(best), "group")));
    sentences.push_back(fmt::format("Most probable: {}.", joined(counts, ", ")));
    if (scenario.ks.back().best > 0)
      sentences.emplace_back("Where it is the last one tried, a better one may lie beyond.");
  }
  if (scenario.best_k_changed > 0) {
    sentences.push_back(fmt::format("The best K is not that of '{}' in {}.", summary.scenarios[0].name,
                                    counted(static_cast<double>(scenario.best_k_changed), "group")));
  }
  if (!scenario.shifts.empty()) {
    const Shift& most = *std::ranges::max_element(scenario.shifts, {}, &Shift::mean_absolute);
    sentences.push_back(
        fmt::format("Against '{}', {} at K = {} moves most: by {:.2f} posterior sd on average, and by {:+.2f} in {}.",
                    summary.scenarios[0].name, most.parameter, most.k, most.mean_absolute, most.largest,
                    group_text(summary, most.largest_key)));
  }
  const std::string given = joined(scenario.priors, "; ");
  sentences.push_back(fmt::format("Priors: {}each group's own defaults, which --json lists.",
                                  given.empty() ? "" : given + "; otherwise "));
  const std::string name = summary.scenarios.size() > 1 ? fmt::format("Scenario '{}': ", scenario.name) : "";
  return paragraph(name + joined(sentences, " "));
}

}  // namespace

BatchTables::BatchTables(const BatchPlan& plan) : scenarios_(plan.how().scenarios.size() > 1), fits_(1) {
  for (const Scenario& scenario : plan.how().scenarios)
    ranges_ = ranges_ || scenario.options.k_max > scenario.options.k;
  TextRow& heading = fits_[0];
  for (const Grouping& grouping : plan.groups().by()) {
    if (grouping.name == plan.how().contrast) contrasted_ = heading.size();
    heading.push_back(grouping.name);
  }
  if (scenarios_) heading.emplace_back("scenario");
  heading.emplace_back("K");
  contrasts_ = fits_;
  if (ranges_) heading.emplace_back("P(K)");
  append(heading, {"status", "parameter", "mean", "sd", "5%", "95%"});
  append(contrasts_[0], {"status", "difference", "mean", "sd", "5%", "95%", "P(>0)"});
}

TextRow BatchTables::opening(TextRow key, const std::string& scenario, int k) const {
  if (scenarios_) key.push_back(scenario);
  key.push_back(std::to_string(k));
  return key;
}

void BatchTables::add(const std::vector<Note>& notes, const std::vector<std::vector<Contrast>>& contrasts,
                      std::string& out) {
  const Note* const best = most_probable(notes);
  for (const Note& note : notes) {
    TextRow start = opening(note.key, note.scenario, note.k);
    if (ranges_) start.push_back(with_decimals(note.probability, 3));
    start.emplace_back(status_name(note.status));
    if (note.status == Status::failed || (best != nullptr && best != &note)) {
      fits_.push_back(std::move(start));
      continue;
    }
    for (const Marginal& parameter : note.parameters) {
      append(fits_.emplace_back(start), cells_of(parameter));
      start.assign(start.size(), "");
    }
  }
  for (const std::vector<Contrast>& own : contrasts) {
    for (const Contrast& contrast : own) {
      TextRow& row = contrasts_.emplace_back(opening(contrast.key, contrast.scenario, contrast.k));
      row[contrasted_] = contrast.level + " - " + contrast.reference;
      row.emplace_back(status_name(contrast.status));
      append(row, cells_of(contrast));
      row.push_back(with_decimals(contrast.p_positive, 3));
    }
  }
  if (std::max(fits_.size(), contrasts_.size()) > table_lines) flush(out);
}

void BatchTables::flush(std::string& out) {
  for (std::vector<TextRow>* rows : {&fits_, &contrasts_}) {
    if (rows->size() > 1) out += aligned(*rows) + '\n';
    rows->resize(1);
  }
}

std::string overview_text(const BatchSummary& summary) {
  const auto number = [](std::size_t count) { return with_commas(static_cast<double>(count)); };
  const std::size_t troubled = summary.unconverged + summary.failed;
  std::string text = fmt::format("{} of {}: {} ok, {} unconverged, {} failed.\n",
                                 counted(static_cast<double>(summary.ok + troubled), "fit"),
                                 counted(static_cast<double>(summary.groups), "group"), number(summary.ok),
                                 number(summary.unconverged), number(summary.failed));
  for (const ScenarioSummary& scenario : summary.scenarios) text += scenario_text(summary, scenario);
  std::vector<std::string> kinds;
  for (const auto& [kind, fits] : summary.problems) kinds.push_back(fmt::format("{} {}", kind, number(fits)));
  if (!kinds.empty()) text += paragraph("Fits with each problem or advice: " + joined(kinds, ", ") + '.');

  if (troubled > 0) text += "These need a look:\n";
  for (std::size_t i = 0; i < std::min(troubled, troubled_shown); ++i) {
    const FitBrief& fit = summary.troubled[i];
    const std::string scenario = summary.scenarios.size() > 1 ? fmt::format(", scenario '{}'", fit.scenario) : "";
    text += paragraph(fmt::format("  {}{}, K = {}: {}", group_text(summary, fit.key), scenario, fit.k, fit.message), 4);
  }
  if (troubled > troubled_shown) text += fmt::format("  and {} more.\n", number(troubled - troubled_shown));
  return text;
}

}  // namespace manychain
