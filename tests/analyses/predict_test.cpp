// Holds predictions against a plain loop over the draws.
#include "manychain/predict.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "manychain/error.hpp"
#include "tests/analyses/made_data.hpp"

namespace manychain {
namespace {

constexpr double single = 5e-6;  // ratios of terms are in single precision

Run run_of(Data data, Options options = {}) {
  options.chains = 64;
  options.ess = 500;
  return {fit(data, options), options, std::move(data)};
}

const manychain::Run& overlapping() {
  static const manychain::Run run = run_of(clusters({{80, 120, 30}, {120, 200, 22}}));
  return run;
}

/// w f(x) of one component of a normal mixture, in every draw.
std::vector<double> terms_of(const Fit& fit, int component, const std::vector<double>& x) {
  const std::size_t k = fit.k;
  std::vector<double> terms;
  for (std::size_t draw = 0; draw < fit.draws.draws; ++draw) {
    for (std::size_t chain = 0; chain < fit.draws.chains; ++chain) {
      const auto value = [&](std::size_t name) { return fit.draws.row(draw, name)[chain]; };
      double term = value(component);
      for (std::size_t c = 0; c < x.size(); ++c) {
        const std::size_t mu = k + component * x.size() + c;
        term *= normal_density(x[c], value(mu), value(mu + k * x.size()));
      }
      terms.push_back(term);
    }
  }
  return terms;
}

void expect_band(const Band& band, std::size_t row, std::vector<double> values) {
  std::ranges::sort(values);
  double mean = 0;
  for (const double value : values) mean += value / static_cast<double>(values.size());
  EXPECT_NEAR(band.mean[row], mean, single * mean);
  for (const auto& [found, percent] : {std::pair(band.q5[row], 5), std::pair(band.q95[row], 95)}) {
    const std::size_t below = (values.size() - 1) * percent / 100;
    EXPECT_GE(found, values[below] * (1 - single));
    EXPECT_LE(found, values[below + 1] * (1 + single));
  }
}

/// For two components.
void expect_as_the_plain_loop(const Fit& fit, const Prediction& found, std::size_t row, const std::vector<double>& x) {
  const std::vector<double> first = terms_of(fit, 0, x);
  std::vector<double> density = terms_of(fit, 1, x);
  std::vector<double> membership;
  double likeliest = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    likeliest += first[i] > density[i] ? 1 : 0;
    density[i] += first[i];
    membership.push_back(first[i] / density[i]);
  }
  expect_band(found.density, row, density);
  expect_band(found.component_density[0], row, first);
  expect_band(found.membership[0], row, membership);
  EXPECT_NEAR(found.membership[0].mean[row] + found.membership[1].mean[row], 1, single);
  EXPECT_NEAR(found.likeliest[0][row], likeliest / static_cast<double>(first.size()), single);
  EXPECT_EQ(found.label[row], found.membership[0].mean[row] > 0.5 ? 0 : 1);
}

TEST(Predict, FewPointsUseEveryDraw) {
  const std::vector<double> values = {175, 60, unknown, 160, 175, 260};
  const Prediction found = predict(overlapping(), data_of({{"any name", values}}), {.draws = {}, .curves = true});
  EXPECT_EQ(found.draws, overlapping().fit.draws.chains * overlapping().fit.draws.draws);
  for (const std::size_t row : {0, 1, 3, 4, 5}) expect_as_the_plain_loop(overlapping().fit, found, row, {values[row]});
  EXPECT_EQ(found.label[2], -1);
  EXPECT_TRUE(std::isnan(found.density.mean[2]) && std::isnan(found.membership[1].q95[2]));
}

TEST(Predict, ColumnsAreMatchedByName) {
  Data data = clusters({{40, 0, 1}, {40, 4, 1}});
  data.columns.push_back({"z", clusters({{40, 100, 20}, {40, 50, 10}}).columns[0].values});
  std::rotate(data.columns[1].values.begin(), data.columns[1].values.begin() + 13, data.columns[1].values.begin() + 40);
  const manychain::Run run = run_of(data);
  const Data points = data_of({{"z", {70, 60, unknown, 70}}, {"other", {0, 0, 0, 0}}, {"y", {2, 3, 1, 2}}});
  const Prediction found = predict(run, points, {.draws = {}, .curves = true});
  expect_as_the_plain_loop(run.fit, found, 1, {3, 60});
  expect_as_the_plain_loop(run.fit, found, 3, {2, 70});
  EXPECT_EQ(found.label[2], -1);
  EXPECT_THROW(predict(run, data_of({{"y", {1}}})), InputError);
}

TEST(Predict, FollowsAKnownValueThatRelabellingMoved) {
  Options options;
  options.priors = {"mu ~ normal([6, 0], 1)", "sigma[0] = 0.5"};
  options.relabel = Relabel::order;
  const manychain::Run run = run_of(clusters({{50, 0, 2}, {50, 6, 0.5}}), options);
  expect_as_the_plain_loop(run.fit, predict(run, data_of({{"y", {4.6}}}), {.draws = {}, .curves = true}), 0, {4.6});
}

/// The second fit has a component so narrow that only a handful of the points fall in it.
TEST(Predict, InterpolationStaysWithinItsTolerance) {
  std::vector<double> values(20001);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 0.02 * static_cast<double>(i * 7919 % values.size());
  std::vector<std::size_t> rows;
  std::vector<double> some;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (row % 41 != 0 && std::abs(values[row] - 217.3) > 0.5) continue;
    rows.push_back(row);
    some.push_back(values[row]);
  }
  for (const manychain::Run& run : {overlapping(), run_of(clusters({{150, 200, 60}, {30, 217.3, 0.03}}))}) {
    const Prediction many = predict(run, data_of({{"y", values}}));
    const Prediction exact = predict(run, data_of({{"y", some}}));
    EXPECT_GT(many.interpolation_error, 0);
    EXPECT_EQ(exact.interpolation_error, 0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double depth = std::log(std::ranges::max(exact.density.mean) / exact.density.mean[i]) / 7;
      ASSERT_NEAR(many.density.mean[rows[i]] / exact.density.mean[i], 1, 3e-4 * std::max(1.0, depth * depth))
          << some[i];
      ASSERT_NEAR(many.membership[0].mean[rows[i]], exact.membership[0].mean[i], 3e-4) << some[i];
      ASSERT_NEAR(many.membership[1].q95[rows[i]], exact.membership[1].q95[i], 1e-2) << some[i];
      ASSERT_NEAR(many.likeliest[1][rows[i]], exact.likeliest[1][i], 1e-2) << some[i];
    }
  }
}

TEST(Predict, ProbabilitiesOfCountsSumToOne) {
  Options options;
  options.family = "poisson";
  const manychain::Run run = run_of(data_of({{"y", {0, 1, 1, 2, 0, 9, 12, 8, 10, 1}}}), options);
  Data points = data_of({{"y", {}}});
  for (int count = 0; count < 1000; ++count) points.columns[0].values.push_back(count);
  double total = 0;
  for (const double probability : predict(run, points).density.mean) total += probability;
  EXPECT_NEAR(total, 1, 1e-4);

  points.columns[0].values[700] = 2.5;
  try {
    predict(run, points);
    FAIL();
  } catch (const CellError& error) {
    EXPECT_EQ(error.row, 700);
  }
}

TEST(Predict, AFarPointStillHasAMembership) {
  const Prediction found = predict(overlapping(), data_of({{"y", {-1e7}}}));
  EXPECT_EQ(found.density.mean[0], 0);
  EXPECT_NEAR(found.membership[0].mean[0] + found.membership[1].mean[0], 1, single);
  EXPECT_EQ(found.label[0], 0);
}

}  // namespace
}  // namespace manychain
