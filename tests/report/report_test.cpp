// The figures' data, against the data and closed forms; and the bounds on a report's size.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/files/json.hpp"
#include "host/report/histogram.hpp"
#include "host/support/random.hpp"
#include "manychain/report.hpp"

namespace manychain {
namespace {

constexpr std::size_t size_limit = 3'000'000;

JsonView data_of(const std::string& html) {
  const std::string opening = R"(<script id="data" type="application/json">)";
  const std::size_t start = html.find(opening) + opening.size();
  return JsonView(std::string_view(html).substr(start, html.find("</script>", start) - start));
}

std::vector<double> numbers(const JsonView& array) {
  std::vector<double> values;
  for (const JsonView& element : array.elements()) values.push_back(element.as<double>());
  return values;
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

Data normal_data(std::size_t rows, std::size_t columns = 1, double centre = 0) {
  HostRandom random(1, Purpose::simulate);
  Data data;
  for (std::size_t c = 0; c < columns; ++c) {
    Column& column = data.columns.emplace_back(Column{fmt::format("y{}", c), std::vector<double>(rows)});
    for (double& value : column.values) value = centre + random.normal();
  }
  return data;
}

/// Normal components of equal weight and sd 1. In column c, component k lies at `centre` + k + c. Draws jitter by 0.01.
Fit made_up_fit(const Data& data, int k, std::size_t chains = 64, double centre = 0) {
  Fit fit;
  fit.family = "normal";
  fit.k = k;
  fit.observations = static_cast<std::int64_t>(data.rows());
  for (const Column& column : data.columns) fit.columns.push_back(column.name);
  std::vector<double> means;
  for (const std::string name : {"w", "mu", "sigma"}) {
    for (int i = 0; i < k; ++i) {
      for (std::size_t c = 0; c < (name == "w" ? 1 : fit.columns.size()); ++c) {
        const bool by_column = name != "w" && fit.columns.size() > 1;
        fit.draws.names.push_back(by_column ? fmt::format("{}[{},{}]", name, i, c) : fmt::format("{}[{}]", name, i));
        means.push_back(name == "w" ? 1.0 / k : name == "mu" ? centre + i + static_cast<double>(c) : 1);
      }
    }
  }
  HostRandom random(2, Purpose::simulate);
  fit.draws.chains = chains;
  fit.draws.draws = 16;
  for (std::size_t at = 0; at < fit.draws.draws * means.size() * chains; ++at) {
    const std::size_t name = at / chains % means.size();
    fit.draws.values.push_back(means[name] + (static_cast<int>(name) < k ? 0 : 0.01 * random.normal()));
  }
  for (std::size_t i = 0; i < means.size(); ++i) {
    fit.parameters.push_back({.name = fit.draws.names[i],
                              .mean = means[i],
                              .sd = 0.01,
                              .q5 = means[i] - 0.016,
                              .q50 = means[i],
                              .q95 = means[i] + 0.016,
                              .autocorrelation = {1, 0}});
  }
  return fit;
}

Histogram histogram_of(const Data& data, const std::string& family = "normal") {
  Fit fit;
  fit.family = family;
  fit.k = 1;
  fit.observations = static_cast<std::int64_t>(data.rows());
  return histogram_of(data, sample_of(data, fit), 0, fit);
}

/// Holds each bar against the standard normal's probability of its bin, within 5 standard errors.
void expect_standard_normal(const Histogram& histogram, double rows) {
  ASSERT_GE(histogram.heights.size(), 12U);
  for (std::size_t bin = 0; bin < histogram.heights.size(); ++bin) {
    const double from = histogram.edges[bin], to = histogram.edges[bin + 1];
    const double expected = rows * (normal_cdf(to) - normal_cdf(from));
    EXPECT_NEAR(rows * histogram.heights[bin] * (to - from), expected, 5 * std::sqrt(expected + 1)) << from;
  }
}

TEST(Histogram, CountsEveryRowAndLeavesAFarOutlierOutside) {
  Data data = normal_data(50'000);
  data.columns[0].values[777] = 1e6;
  data.columns[0].values[778] = unknown;
  const Histogram histogram = histogram_of(data);
  expect_standard_normal(histogram, 50'000);
  EXPECT_LT(histogram.edges.back(), 6);
  EXPECT_GE(histogram.outside, 1 / 50'000.0);
  EXPECT_LT(histogram.outside, 1e-3);
}

TEST(Histogram, RoundedValuesGiveNoComb) {
  Data data = normal_data(50'000);
  for (double& value : data.columns[0].values) value = std::round(value * 10) / 10;
  expect_standard_normal(histogram_of(data), 50'000);
}

TEST(Histogram, FrequenciesOfCountsGetABarEach) {
  Data data;
  data.columns = {{"y", {3, 0, 1}}};
  data.counts = {"n", {10, 60, 30}};
  const Histogram histogram = histogram_of(data, "poisson");
  EXPECT_EQ(histogram.edges, (std::vector{-0.5, 0.5, 1.5, 2.5, 3.5}));
  EXPECT_EQ(histogram.heights, (std::vector{0.6, 0.3, 0.0, 0.1}));
}

TEST(Histogram, GivenBinsAreKeptAndOpenOnesLieOutside) {
  Data data;
  data.bin_upper = {"edge", {1, 2, 4, kernels::infinity}};
  data.counts = {"n", {10, 40, 40, 10}};
  const Histogram histogram = histogram_of(data);
  EXPECT_EQ(histogram.edges, (std::vector{1.0, 2.0, 4.0}));
  EXPECT_EQ(histogram.heights, (std::vector{0.4, 0.2}));
  EXPECT_EQ(histogram.outside, 0.2);
}

TEST(Histogram, CensoredValuesGoWhereTheOthersSayTheyLie) {
  Data data;
  data.lower = data.upper = normal_data(4000).columns[0];
  for (std::size_t row = 0; row < 4000; row += 2) {
    if (data.lower->values[row] < 0) continue;
    data.lower->values[row] = 0;
    data.upper->values[row] = unknown;
  }
  // The bars above 0 rest on half as many exact values.
  expect_standard_normal(histogram_of(data), 2000);
}

TEST(FitReport, EachColumnGetsItsOwnMarginalWhateverTheOffset) {
  constexpr double centre = 1e8;
  const Data data = normal_data(200, 2, centre);
  const JsonView mixture = data_of(report_html(made_up_fit(data, 2, 64, centre), {}, data))["mixture"];
  for (const int c : {0, 1}) {
    const JsonView column = mixture["columns"].elements()[c];
    const std::vector<double> x = numbers(column["x"]), density = numbers(column["density"]["mean"]);
    const std::vector<double> membership = numbers(column["membership"].elements()[1]["mean"]);
    ASSERT_GT(x.size(), 100U);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const double first = normal_density(x[i] - centre - c), second = normal_density(x[i] - centre - c - 1);
      EXPECT_NEAR(density[i], (first + second) / 2, 0.002);
      EXPECT_NEAR(membership[i], second / (first + second), 0.01);
    }
  }
  EXPECT_EQ(numbers(mixture["ellipses"].elements()[1]["mu"]), (std::vector{centre + 1, centre + 2}));
}

TEST(FitReport, SampledLabelsFollowTheMemberships) {
  const Data data = normal_data(300);
  const JsonView mixture = data_of(report_html(made_up_fit(data, 2), {}, data))["mixture"];
  const std::vector<double> sorted = numbers(mixture["sorted"]);
  ASSERT_EQ(sorted.size(), 300U);
  EXPECT_TRUE(std::ranges::is_sorted(sorted));
  double excess = 0, variance = 0;
  for (const JsonView& draw : mixture["labels"].elements()) {
    const std::vector<double> labels = numbers(draw);
    for (std::size_t row = 0; row < sorted.size(); ++row) {
      const double chance = 1 / (1 + std::exp(0.5 - sorted[row]));
      excess += (labels[row] - chance) * (1 + sorted[row]);
      variance += chance * (1 - chance) * (1 + sorted[row]) * (1 + sorted[row]);
    }
  }
  EXPECT_LT(std::abs(excess), 4 * std::sqrt(variance));
}

TEST(FitReport, PriorMassIsExactInAFarTailAndOnAPrecision) {
  const Data data = normal_data(100);
  Fit fit = made_up_fit(data, 1);
  fit.priors = {"mu ~ normal(-8, 1)", "tau ~ exponential(2)"};
  const std::vector<JsonView> drawn = data_of(report_html(fit, {}, data))["draws"]["parameters"].elements();
  ASSERT_EQ(drawn.size(), 2U);  // w[0] is 1 by design.
  const std::vector<double> mu = numbers(drawn[0]["range"]), sigma = numbers(drawn[1]["range"]);
  EXPECT_NEAR(drawn[0]["prior"]["mass"].as<double>() / (normal_cdf(-8 - mu[0]) - normal_cdf(-8 - mu[1])), 1, 1e-6);
  const auto below = [](double value) { return std::exp(-2 / (value * value)); };
  EXPECT_NEAR(drawn[1]["prior"]["mass"].as<double>(), below(sigma[1]) - below(sigma[0]), 1e-9);
}

TEST(DiagnoseReport, RanksShowAChainThatKeepsApart) {
  Fit fit = made_up_fit(normal_data(10), 1, 4);
  for (std::size_t draw = 0; draw < fit.draws.draws; ++draw) fit.draws.row(draw, 1)[2] += 5;
  const JsonView mu = data_of(report_html(fit, fit.draws))["draws"]["parameters"].elements()[1];
  for (const int chain : {0, 1, 2, 3}) {
    const std::vector<double> counts = numbers(mu["ranks"].elements()[chain]);
    EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 16);
    EXPECT_EQ(counts[8] + counts[9] > 0, chain == 2);
  }
}

TEST(Size, TheLargestModelStaysUnderTheLimit) {
  const Data data = normal_data(10'000, 8);
  Fit fit = made_up_fit(data, 32);
  fit.modes.assign(20, Mode{0.05, 0, 0, {}});
  for (Mode& mode : fit.modes) {
    for (const Summary& parameter : fit.parameters) mode.parameters.push_back(parameter.mean);
  }
  EXPECT_LT(report_html(fit, {}, data).size(), size_limit);
}

TEST(Size, AnySamplersManyParametersStayUnderTheLimit) {
  Diagnosis diagnosis;
  Draws draws{{}, 2, 4, {}};
  for (int i = 0; i < 50'000; ++i) {
    draws.names.push_back(fmt::format("theta[{}]", i));
    diagnosis.parameters.push_back(
        {.name = draws.names.back(), .mean = 0, .sd = 1, .ess = 1e5 - i, .autocorrelation = {}});
  }
  draws.values.resize(8 * draws.names.size());
  std::iota(draws.values.begin(), draws.values.end(), 0.5);
  const std::string html = report_html(diagnosis, draws);
  EXPECT_LT(html.size(), size_limit);
  EXPECT_EQ(data_of(html)["draws"]["parameters"].elements().back()["name"].as<std::string>(), "theta[49999]");
}

TEST(Size, AFineLandscapeStaysUnderTheLimit) {
  Landscape fine;
  fine.x = fine.y = {"mu[0]", std::vector<double>(1001)};
  fine.prior.density = fine.posterior.density = normal_data(1001 * 1001).columns[0].values;
  EXPECT_LT(report_html(fine).size(), size_limit);
}

TEST(Size, ABatchWithLongNamesAndLargeModelsStaysUnderTheLimit) {
  BatchSummary summary;
  summary.groups = 100'000;
  summary.scenarios = {{"default", {}, {{30, 5}, {31, 5}, {32, 5}}, 0, {}}};
  FitBrief fit;
  fit.key = {std::string(20'000, '<')};
  fit.scenario = "default";
  fit.parameters.assign(544, {"sigma[31,7]", 1e8 + 1 / 3.0, 1, 1e8 - 1 / 7.0, 0, 1e8 + 6 / 7.0});
  for (std::size_t i = 0; i < 3 * BatchSummary::most_groups; ++i) {
    fit.k = 30 + static_cast<int>(i % 3);
    summary.estimates.push_back(fit);
  }
  fit.message = fit.key[0];
  summary.troubled.assign(BatchSummary::most_troubled, fit);
  EXPECT_LT(report_html(summary).size(), size_limit);
}

}  // namespace
}  // namespace manychain
