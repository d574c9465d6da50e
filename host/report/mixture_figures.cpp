// Curves rest on a few hundred draws, and labels and dots on a few hundred rows.
#include "host/report/mixture_figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/model/family.hpp"
#include "host/report/curves.hpp"
#include "host/report/histogram.hpp"
#include "host/report/page.hpp"
#include "host/support/random.hpp"

namespace manychain {
namespace {

constexpr std::size_t curve_draws = 400;
constexpr std::size_t label_draws = 32;
constexpr std::size_t label_rows = 300;
constexpr std::size_t scatter_rows = 1500;
constexpr std::size_t most_modes = 6;
constexpr int most_bands = 8;  // More would hide each other.

struct Subject {
  const Fit& fit;
  Options options;  ///< With the fit's priors spelt out, so that none is scaled to a sample of the rows.
  const Data& sample;
  Fit thinned;
};

/// Up to `most` observations, one to a row, in order of the column.
Data observations_of(const Data& sample, std::size_t column, std::size_t most) {
  Data rows = rows_of(sample, ordered_rows(sample, positions_of(sample, column), most));
  rows.counts.reset();
  return rows;
}

void write_components(JsonWriter& json, const Prediction& curves, double height) {
  json.key("components").array([&] {
    for (const Band& component : curves.component_density) json.value(coarse(component.mean, height));
  });
}

void write_band(JsonWriter& json, const Band& band, double height, bool with_interval) {
  json.member("mean", coarse(band.mean, height));
  if (!with_interval) return;
  json.member("q5", coarse(band.q5, height));
  json.member("q95", coarse(band.q95, height));
}

void to_density_of_logarithm(const std::vector<double>& grid, Prediction& curves) {
  const auto stretch = [&](std::vector<double>& density) {
    std::ranges::transform(density, grid, density.begin(), std::multiplies());
  };
  for (const auto part : {&Band::mean, &Band::q5, &Band::q95}) stretch(curves.density.*part);
  for (Band& component : curves.component_density) stretch(component.mean);
}

void write_column(JsonWriter& json, const Subject& subject, std::size_t column, const Histogram& histogram) {
  const Fit& fit = subject.fit;
  const Family& family = find_family(fit.family);
  const double margin = (histogram.edges.back() - histogram.edges.front()) / 20;
  const bool logarithmic = histogram.logarithmic;
  const auto values_at = [&](std::vector<double> places) {
    for (double& place : places) place = logarithmic ? std::exp(place) : place;
    return places;
  };
  const double floor = family.axis == Axis::real || logarithmic ? -kernels::infinity : family.continuous() ? 0 : -0.5;
  const std::vector<double> range =
      values_at({std::max(histogram.edges.front() - margin, floor),
                 histogram.edges.back() + std::max(margin, family.continuous() ? 0.0 : 1.0)});
  const std::vector<double> crowd = positions_of(observations_of(subject.sample, column, 40), column);
  const std::vector<double> grid = grid_for(fit, subject.options, range[0], range[1], logarithmic, crowd);
  const double height = std::ranges::max(histogram.heights);
  const auto curves_along = [&](const Fit& some) {
    Prediction curves = curves_of(some, subject.options, subject.sample, column, grid);
    if (logarithmic) to_density_of_logarithm(grid, curves);
    return curves;
  };
  const Prediction curves = curves_along(subject.thinned);

  json.member("name",
              column_names(subject.sample.columns.empty() ? fit.columns : std::vector{fit.columns[column]}, " to "));
  json.member("discrete", !family.continuous());
  json.member("log", logarithmic);
  json.member("range", range);
  json.member("edges", values_at(histogram.edges));
  json.member("heights", coarse(histogram.heights, height));
  json.member("outside", histogram.outside);
  json.member("x", grid);
  json.key("density").object([&] { write_band(json, curves.density, height, true); });
  write_components(json, curves, height);
  write_objects(json, "membership", curves.membership,
                [&](const Band& band) { write_band(json, band, 1, fit.k <= most_bands); });
  if (column > 0 || fit.modes.size() < 2) return;
  write_objects(json, "modes", first_of(fit.modes, most_modes), [&](const Mode& mode) {
    json.member("mass", mode.mass);
    const Fit peak = with_draws(fit, fit.draws.names, mode.parameters);
    write_components(json, curves_along(peak), height);
  });
}

/// The chains sum the labels out, so each draw's are sampled here from its memberships.
void write_labels(JsonWriter& json, const Subject& subject) {
  const Data rows = observations_of(subject.sample, 0, label_rows);
  json.member("sorted", positions_of(rows, 0));
  HostRandom random(subject.fit.seed, Purpose::simulate);
  json.key("labels").array([&] {
    for (const std::size_t place : spaced(subject.thinned.draws.draws, label_draws)) {
      const Fit draw = with_draws_at(subject.thinned, {place});
      const Prediction one = predict(draw, subject.options, rows, rows, {.draws = {}, .threads = 1});
      std::vector<int> labels(one.size());
      for (std::size_t row = 0; row < labels.size(); ++row) {
        int& k = labels[row];
        for (double left = random.uniform(); k + 1 < draw.k && (left -= one.membership[k].mean[row]) > 0;) ++k;
      }
      json.value(labels);
    }
  });
}

/// The posterior mean of a parameter of component k, or of the one that all components share.
double mean_of(const Fit& fit, std::string_view name, int k, const std::string& indices) {
  for (const std::string& entry : {fmt::format("{}[{},{}]", name, k, indices), fmt::format("{}[{}]", name, indices)}) {
    const auto found = std::ranges::find(fit.parameters, entry, &Summary::name);
    if (found != fit.parameters.end()) return found->mean;
  }
  return 0;
}

void write_ellipses(JsonWriter& json, const Fit& fit, std::size_t columns) {
  const bool gaussian = fit.family == "normal" || fit.family == "mvnormal";
  json.key("ellipses").array([&] {
    for (int k = 0; k < fit.k && gaussian; ++k) {
      std::vector<double> mu, sigma;
      std::vector corr(columns, std::vector<double>(columns));
      for (std::size_t i = 0; i < columns; ++i) {
        mu.push_back(mean_of(fit, "mu", k, std::to_string(i)));
        sigma.push_back(mean_of(fit, "sigma", k, std::to_string(i)));
        for (std::size_t j = i + 1; j < columns; ++j) corr[i][j] = mean_of(fit, "corr", k, fmt::format("{},{}", i, j));
      }
      json.object([&] {
        json.member("mu", mu);
        json.member("sigma", sigma);
        json.member("corr", corr);
      });
    }
  });
}

void write_scatter(JsonWriter& json, const Subject& subject, std::size_t columns) {
  const Data rows = observations_of(subject.sample, 0, scatter_rows);
  const Prediction prediction = predict(subject.thinned, subject.options, rows, rows, {.draws = 32, .threads = 1});
  json.key("points").object([&] {
    json.member("label", prediction.label);
    json.key("values").array([&] {
      for (std::size_t c = 0; c < columns; ++c) json.value(rows.columns[c].values);
    });
  });
  write_ellipses(json, subject.fit, columns);
}

}  // namespace

void write_mixture(JsonWriter& json, const Fit& fit, const Options& options, const Data& data, const Data& sample) {
  const std::size_t all_columns = std::max<std::size_t>(data.columns.size(), 1);
  std::vector<Histogram> histograms;
  for (std::size_t c = 0; c < std::min(all_columns, most_drawn_columns); ++c) {
    histograms.push_back(histogram_of(data, sample, c, fit));
  }
  if (histograms[0].heights.empty()) return json.key("mixture").null();
  Subject subject{fit, options, sample, with_draws_at(fit, spaced(fit.draws.chains * fit.draws.draws, curve_draws))};
  subject.options.priors = fit.priors;
  json.key("mixture").object([&] {
    json.member("k", fit.k);
    json.member("observations", fit.observations);
    json.member("all_columns", all_columns);
    std::size_t column = 0;
    write_objects(json, "columns", histograms,
                  [&](const Histogram& own) { write_column(json, subject, column++, own); });
    if (fit.k > 1) write_labels(json, subject);
    if (all_columns > 1) write_scatter(json, subject, histograms.size());
  });
}

}  // namespace manychain
