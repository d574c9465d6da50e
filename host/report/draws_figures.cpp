// Every figure here rests on a sample of fixed size, so a million draws cost no more than a few thousand.
#include "host/report/draws_figures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/files/variables.hpp"
#include "host/report/page.hpp"
#include "host/support/sort.hpp"

namespace manychain {
namespace {

constexpr std::size_t most_drawn = 24;
constexpr std::size_t most_listed = 2000;
constexpr std::size_t sample_size = 16384;
constexpr std::size_t pair_points = 500;
constexpr std::size_t histogram_bins = 40;
constexpr std::size_t rank_bins = 10;
constexpr std::size_t most_rank_groups = 32;
constexpr std::size_t most_traces = 8;
constexpr std::size_t trace_points = 300;

struct Subject {
  const Diagnosis& diagnosis;
  const Draws& draws;
  const Fit* fit = nullptr;  ///< Unless the draws are another sampler's.
  const PriorCurves* priors = nullptr;
};

/// The points of the traces: first in burn-in, then among the kept draws.
struct Timeline {
  std::vector<std::size_t> warmup, kept;
};

/// Of these parameters, the `most` with the fewest effective draws, in their own order.
std::vector<std::size_t> least_effective(const Diagnosis& diagnosis, std::vector<std::size_t> places,
                                         std::size_t most) {
  std::ranges::stable_sort(places, {}, [&](std::size_t i) { return std::fmax(diagnosis.parameters[i].ess, 0); });
  places.resize(std::min(places.size(), most));
  std::ranges::sort(places);
  return places;
}

/// For each name, its component or -1.
std::vector<int> components_of(const Subject& subject) {
  std::vector<int> components(subject.draws.names.size(), -1);
  if (!subject.fit) return components;
  for (const DrawsVariable& variable : variables_of(subject.draws, subject.fit->equal_scale)) {
    if (variable.axes.empty() || variable.axes[0].name != "component") continue;
    for (std::size_t i = 0; i < variable.size; ++i) {
      components[variable.first + i] = static_cast<int>(i * subject.fit->k / variable.size);
    }
  }
  return components;
}

void write_histogram(JsonWriter& json, const Subject& subject, std::size_t name, const std::vector<double>& sorted) {
  // The far tails are left out, where a few draws would squeeze the rest into one bin.
  const auto quantile = [&](double share) { return sorted[static_cast<std::size_t>(share * (sorted.size() - 1.0))]; };
  const double reach = 2 * (quantile(0.95) - quantile(0.05));
  double low = std::max(quantile(0.001), quantile(0.05) - reach);
  double high = std::min(quantile(0.9995), quantile(0.95) + reach);
  if (!(low < high)) {
    low = sorted.front();
    high = std::max(sorted.back(), low + 1e-6 * std::max(std::abs(low), 1e-100));
  }
  const std::size_t bins = std::clamp<std::size_t>(std::sqrt(sorted.size()), 10, histogram_bins);
  const auto edge = [&](std::size_t i) { return std::lerp(low, high, static_cast<double>(i) / bins); };
  std::vector<double> heights, masses;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const auto end =
        bin + 1 < bins ? std::ranges::lower_bound(sorted, edge(bin + 1)) : std::ranges::upper_bound(sorted, high);
    heights.push_back(static_cast<double>(end - std::ranges::lower_bound(sorted, edge(bin))));
    if (subject.priors) masses.push_back(prior_mass(*subject.priors, name, edge(bin), edge(bin + 1)));
  }
  json.member("range", std::vector{low, high});
  json.member("heights", heights);
  const double mass = std::reduce(masses.begin(), masses.end());
  if (!subject.priors || std::isnan(mass)) return;
  const double shown = std::reduce(heights.begin(), heights.end());
  for (double& height : masses) height = height / mass * shown;
  json.key("prior").object([&] {
    json.member("mass", mass);
    json.member("heights", coarse(masses, shown / bins));
  });
}

/// [group of chains][tenth of the pooled draws]. At the default layout, a group is a superchain.
std::vector<std::vector<int>> rank_counts(const Draws& draws, const std::vector<std::size_t>& places,
                                          const std::vector<double>& values, const std::vector<double>& sorted) {
  std::array<double, rank_bins - 1> edges{};
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = sorted[(i + 1) * sorted.size() / rank_bins];
  const std::size_t groups = std::min(draws.chains, most_rank_groups);
  std::vector counts(groups, std::vector<int>(rank_bins));
  for (std::size_t i = 0, group = 0; i < places.size(); ++i) {
    while (places[i] >= (group + 1) * draws.chains / groups * draws.draws) ++group;
    std::size_t bin = 0;
    for (const double edge : edges) bin += values[i] >= edge ? 1 : 0;
    ++counts[group][bin];
  }
  return counts;
}

std::vector<std::vector<double>> traces_of(const Subject& subject, std::size_t name, const Timeline& timeline,
                                           double spread) {
  const Draws& draws = subject.draws;
  const std::size_t count = timeline.warmup.empty() ? std::min(most_traces, draws.chains) : subject.fit->warmup.chains;
  std::vector<std::vector<double>> traces;
  for (std::size_t i = 0; i < count; ++i) {
    // These are the chains that burn-in follows: evenly spaced, and ending with the last.
    const std::size_t chain = draws.chains - 1 - (count - 1 - i) * (draws.chains / count);
    std::vector<double> trace;
    for (const std::size_t draw : timeline.warmup) trace.push_back(subject.fit->warmup.row(draw, name)[i]);
    for (const std::size_t draw : timeline.kept) trace.push_back(draws.row(draw, name)[chain]);
    traces.push_back(coarse(std::move(trace), spread));
  }
  return traces;
}

void write_timeline(JsonWriter& json, const Subject& subject, const Timeline& timeline) {
  const Fit* fit = subject.fit;
  std::vector<double> steps = fit ? picked(fit->warmup_steps, timeline.warmup) : std::vector<double>{};
  for (const std::size_t draw : timeline.kept) steps.push_back(fit ? fit->burn_in + (draw + 1.0) * fit->thin : draw);
  json.member("steps", steps);
  json.member("step_name", fit ? "step" : "draw");
  json.member("burn_in", fit ? fit->burn_in : 0);
}

void write_table(JsonWriter& json, const Diagnosis& diagnosis) {
  std::vector<std::size_t> places(diagnosis.parameters.size());
  std::iota(places.begin(), places.end(), 0);
  Diagnosis listed;
  for (const std::size_t i : least_effective(diagnosis, places, most_listed)) {
    listed.parameters.push_back(diagnosis.parameters[i]);
  }
  json.key("parameters").object([&] {
    json.member("count", places.size());
    json.member("rows", parameter_rows(listed));
  });
}

void write_figures(JsonWriter& json, const Subject& subject) {
  const auto& [diagnosis, draws, fit, priors] = subject;
  write_table(json, diagnosis);
  std::vector<std::size_t> varying;
  for (std::size_t i = 0; i < diagnosis.parameters.size() && draws.draws > 0; ++i) {
    // A draw that is not finite leaves the mean unknown.
    const Summary& summary = diagnosis.parameters[i];
    if (std::isfinite(summary.mean) && (priors ? !priors->model.quantities[i].known : summary.sd > 0)) {
      varying.push_back(i);
    }
  }
  const std::vector<int> components = components_of(subject);
  const std::vector<std::size_t> places = spaced(draws.chains * draws.draws, sample_size);
  const std::vector<std::size_t> pair_places = spaced(places.size(), pair_points);
  Timeline timeline{spaced(fit ? fit->warmup.draws : 0, trace_points / 2), {}};
  if (!timeline.warmup.empty()) timeline.warmup[0] = 0;
  timeline.kept = spaced(draws.draws, trace_points - timeline.warmup.size());

  json.key("draws").object([&] {
    json.member("chains", subject.draws.chains);
    json.member("varying", varying.size());
    write_timeline(json, subject, timeline);
    write_objects(json, "parameters", least_effective(subject.diagnosis, varying, most_drawn), [&](std::size_t name) {
      const Summary& summary = subject.diagnosis.parameters[name];
      const std::vector<double> values = values_at(subject.draws, name, places);
      std::vector<double> sorted = values;
      sort_values(sorted);
      const double spread = summary.q95 - summary.q5;
      json.member("name", summary.name);
      json.member("component", components[name]);
      json.member("interval", std::vector{summary.q5, summary.q50, summary.q95});
      json.member("rhat", summary.rhat);
      json.member("autocorrelation", coarse(summary.autocorrelation, 1));
      write_histogram(json, subject, name, sorted);
      json.member("sample", coarse(picked(values, pair_places), spread));
      json.member("ranks", rank_counts(subject.draws, places, values, sorted));
      json.member("traces", traces_of(subject, name, timeline, spread));
    });
  });
}

}  // namespace

std::vector<double> values_at(const Draws& draws, std::size_t name, const std::vector<std::size_t>& places) {
  std::vector<double> values(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    values[i] = draws.row(places[i] % draws.draws, name)[places[i] / draws.draws];
  }
  return values;
}

void write_draws_figures(JsonWriter& json, const Diagnosis& diagnosis, const Draws& draws) {
  write_figures(json, {diagnosis, draws});
}

void write_draws_figures(JsonWriter& json, const Fit& fit, const PriorCurves* priors) {
  write_figures(json, {fit, fit.draws, &fit, priors});
}

}  // namespace manychain
