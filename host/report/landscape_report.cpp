// The report of a landscape.
#include <fmt/core.h>

#include "host/report/page.hpp"
#include "manychain/report.hpp"

namespace manychain {
namespace {

constexpr std::size_t most_points = 201;

/// Every n-th point of an axis, so that they stay evenly spaced.
std::vector<std::size_t> points_of(const GridAxis& axis) {
  std::vector<std::size_t> places;
  const std::size_t stride = (axis.values.size() + most_points - 1) / most_points;
  for (std::size_t i = 0; i < axis.values.size(); i += stride) places.push_back(i);
  return places;
}

void write_axis(JsonWriter& json, const GridAxis& axis) {
  json.member("name", axis.name);
  json.member("values", picked(axis.values, points_of(axis)));
}

void write_surface(JsonWriter& json, const Landscape& landscape, const Surface& surface) {
  std::vector<double> density;
  const std::vector<std::size_t> xs = points_of(landscape.x);
  for (const std::size_t y : points_of(landscape.y)) {
    for (const std::size_t x : xs) density.push_back(surface.density[y * landscape.x.values.size() + x]);
  }
  json.member("density", coarse(std::move(density)));
  json.member("mass_in_window", surface.mass_in_window);
}

}  // namespace

std::string report_html(const Landscape& landscape, std::string_view command_line) {
  Fit model;
  model.family = landscape.family;
  model.k = landscape.k;
  model.columns = landscape.columns;
  model.priors = landscape.priors;
  model.observations = landscape.observations;
  model.rows_skipped = landscape.rows_skipped;
  model.converged = landscape.converged;
  model.problems = landscape.problems;
  Page page = page_of("landscape", fmt::format("Landscape of {} and {}", landscape.x.name, landscape.y.name), model,
                      command_line);
  page.verdict = landscape.converged ? fmt::format("The window holds {}% of the prior and {}% of the posterior.",
                                                   with_decimals(100 * landscape.prior.mass_in_window, 1),
                                                   with_decimals(100 * landscape.posterior.mass_in_window, 1))
                                     : "NOT CONVERGED: do not trust the posterior below.";
  page.facts.push_back({"Method", landscape.method});
  return page_html(page, [&](JsonWriter& json) {
    json.member("observations", landscape.observations);
    json.key("x").object([&] { write_axis(json, landscape.x); });
    json.key("y").object([&] { write_axis(json, landscape.y); });
    json.key("prior").object([&] { write_surface(json, landscape, landscape.prior); });
    json.key("posterior").object([&] { write_surface(json, landscape, landscape.posterior); });
  });
}

}  // namespace manychain
