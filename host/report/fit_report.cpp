// The reports of a fit, of a prediction from one, and of another sampler's draws.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/report/draws_figures.hpp"
#include "host/report/histogram.hpp"
#include "host/report/mixture_figures.hpp"
#include "host/report/page.hpp"
#include "manychain/error.hpp"
#include "manychain/report.hpp"

namespace manychain {
namespace {

constexpr std::size_t most_points_drawn = 1000;
constexpr std::size_t most_points_listed = 100;

/// The priors that a fit prints are complete, so a sample of the data gives the same ones as all of it.
PriorCurves priors_of(const Fit& fit, Options options, const Data& sample) {
  options.priors = fit.priors;
  Observations observations = observe(sample, options);
  return prior_curves(make_model(*observations.family, std::move(observations.columns), options, fit.k));
}

/// An axis may reach past the values that a family takes, and a picture must not cost the run that is being saved.
std::string page_over_data(Page page, const Members& over_data, const Members& without) {
  try {
    return page_html(page, over_data);
  } catch (const InputError& error) {
    page.problems.push_back({"report", std::string("The data could not be drawn: ") + error.what(), true});
    return page_html(page, without);
  }
}

Fact evidence_fact(const Fit& fit) {
  if (!fit.log_evidence) return {};
  return {"Log evidence",
          fmt::format("{} (se {})", with_decimals(fit.log_evidence->value, 3), with_decimals(fit.log_evidence->se, 3))};
}

void write_posterior(JsonWriter& json, const Fit& fit, const PriorCurves* priors) {
  write_draws_figures(json, fit, priors);
  json.key("modes").object([&] {
    json.member("count", fit.modes.size());
    json.member("rows", mode_rows(fit));
  });
  write_objects(json, "comparison", fit.comparison, [&](const Comparison& entry) {
    json.member("k", entry.k);
    json.member("log_evidence", entry.log_evidence.value);
    json.member("se", entry.log_evidence.se);
    json.member("probability", entry.probability);
    json.member("converged", entry.converged);
  });
}

std::vector<TextRow> point_rows(const Prediction& prediction) {
  std::vector<TextRow> rows(1, {"row"});
  for (const Column& column : prediction.points) rows[0].push_back(column.name);
  rows[0].insert(rows[0].end(), {"component", "membership", "5%", "95%", "likeliest", "density"});
  for (std::size_t i = 0; i < std::min(prediction.size(), most_points_listed); ++i) {
    TextRow& row = rows.emplace_back(TextRow{std::to_string(i + 1)});
    for (const Column& column : prediction.points) {
      row.push_back(std::isnan(column.values[i]) ? "-" : fmt::format("{}", column.values[i]));
    }
    const int k = prediction.label[i];
    if (k < 0) continue;
    const Band& membership = prediction.membership[k];
    row.push_back(std::to_string(k));
    for (const double share : {membership.mean[i], membership.q5[i], membership.q95[i], prediction.likeliest[k][i]}) {
      row.push_back(with_decimals(share, 3));
    }
    row.push_back(fmt::format("{:.3g}", prediction.density.mean[i]));
  }
  return rows;
}

void write_points(JsonWriter& json, const Prediction& prediction) {
  const std::vector<std::size_t> places = spaced(prediction.size(), most_points_drawn);
  json.member("count", prediction.size());
  json.member("label", picked(prediction.label, places));
  json.key("values").array([&] {
    for (std::size_t c = 0; c < std::min(prediction.points.size(), most_drawn_columns); ++c) {
      json.value(picked(prediction.points[c].values, places));
    }
  });
  std::vector<double> sure(prediction.membership.size()), unsure(sure.size());
  for (std::size_t i = 0; i < prediction.size(); ++i) {
    const int k = prediction.label[i];
    if (k >= 0) ++(prediction.membership[k].mean[i] >= 0.9 ? sure : unsure)[k];
  }
  json.member("sure", sure);
  json.member("unsure", unsure);
  json.member("rows", point_rows(prediction));
}

}  // namespace

std::string report_html(const Fit& fit, const Options& options, const Data& data, std::string_view command_line) {
  Page page = page_of("fit", "Mixture fit of " + column_names(fit.columns), fit, command_line);
  page.facts.push_back(evidence_fact(fit));
  for (Fact& fact : run_facts(fit)) page.facts.push_back(std::move(fact));
  const auto over_data = [&](JsonWriter& json) {
    const Data sample = sample_of(data, fit);
    const PriorCurves priors = priors_of(fit, options, sample);
    write_mixture(json, fit, options, data, sample);
    write_posterior(json, fit, &priors);
  };
  return page_over_data(page, over_data, [&](JsonWriter& json) { write_posterior(json, fit, nullptr); });
}

std::string report_html(const Prediction& prediction, const Run& run, std::string_view command_line) {
  Page page = page_of("predict", "Prediction for " + counted(prediction.size(), "new point"), run.fit, command_line);
  page.good = prediction.converged;
  page.verdict = page.good ? "These predictions rest on a fit that converged."
                           : "NOT CONVERGED: do not trust these predictions, nor the fit that they rest on.";
  page.problems = prediction.problems;
  page.facts.push_back({"Draws used", with_commas(prediction.draws)});
  const auto points = [&](JsonWriter& json) { json.key("points").object([&] { write_points(json, prediction); }); };
  const auto over_data = [&](JsonWriter& json) {
    write_mixture(json, run.fit, run.options, run.data, sample_of(run.data, run.fit));
    points(json);
  };
  return page_over_data(page, over_data, points);
}

std::string report_html(const Diagnosis& diagnosis, const Draws& draws, std::string_view command_line) {
  const std::string layout = fmt::format("{} of {}; {}", counted(draws.chains, "chain"), counted(draws.draws, "draw"),
                                         counted(draws.names.size(), "parameter"));
  const Page page{"diagnose",         "Convergence of draws", diagnosis.converged, verdict_sentence(diagnosis),
                  diagnosis.problems, {{"Draws", layout}},    command_line};
  return page_html(page, [&](JsonWriter& json) { write_draws_figures(json, diagnosis, draws); });
}

}  // namespace manychain
