// Simulated data have the stated law, and calibration passes a right sampler and fails a wrong one.
#include "manychain/calibrate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/calibrate/scorer.hpp"
#include "kernels/backend.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

Design design(std::int64_t n, std::optional<std::string> truth) { return {n, std::move(truth), {}, {}}; }

CalibrateOptions study(std::int64_t n, std::int64_t replicates, std::vector<std::string> truth = {}) {
  return {{n}, std::move(truth), {}, {}, replicates};
}

TEST(Simulate, ComponentsHaveTheirWeightsMeansAndScales) {
  const Simulation drawn = simulate(design(40000, "w=[0.25,0.75] mu=[200,-3] sigma=[30,0.5]"));
  EXPECT_EQ(drawn.truth, (std::vector<double>{0.25, 0.75, 200, -3, 30, 0.5}));
  for (const int k : {0, 1}) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t row = 0; row < drawn.component.size(); ++row) {
      if (drawn.component[row] != k) continue;
      const double z = (drawn.data.columns[0].values[row] - drawn.truth[2 + k]) / drawn.truth[4 + k];
      ++count;
      sum += z;
      squares += z * z;
    }
    EXPECT_NEAR(count, 40000 * drawn.truth[k], 4 * std::sqrt(40000 * 0.25 * 0.75));
    EXPECT_NEAR(sum / count, 0, 4 / std::sqrt(count));
    EXPECT_NEAR(squares / count, 1, 4 * std::sqrt(2 / count));
  }
}

TEST(Simulate, TheTruthSetsKAndTheColumns) {
  Options options;
  options.k = 0;
  const Simulation drawn = simulate(design(5, "w=[0.2,0.3,0.5] mu=[[0,1],[2,3],[4,5]] sigma=1"), options);
  EXPECT_EQ(drawn.data.columns.size(), 2);
  EXPECT_EQ(drawn.names.back(), "sigma[2,1]");
  EXPECT_EQ(simulate(design(5, "mu=0 sigma=1"), options).names.size(), 3);
  EXPECT_THROW(simulate(design(5, "w=[0.5,0.5] mu=[0,1]"), options), InputError);
  EXPECT_THROW(simulate(design(5, "mu=[0,1] sigma=1"), options), InputError);
}

TEST(Simulate, RowsAreTruncatedAsAWholeMixtureAndThenRounded) {
  Options options;
  options.truncate = Window{.lower = 0};
  options.rounded = 0.1;
  const Simulation drawn = simulate(design(9000, "w=[0.5,0.5] mu=[0,50] sigma=1"), options);
  EXPECT_NEAR(std::ranges::count(drawn.component, 0), 3000, 4 * std::sqrt(9000 * 2.0 / 9));
  for (const double y : drawn.data.columns[0].values) ASSERT_TRUE(y >= 0 && y == std::round(10 * y) / 10) << y;
  options.truncate = Window{.lower = 100};
  EXPECT_THROW(simulate(design(1, "w=[0.5,0.5] mu=[0,50] sigma=1"), options), InputError);
}

TEST(Uniformity, PValuesOfUniformRanksAreUniform) {
  HostRandom random(1, Purpose::simulate);
  constexpr int repeats = 4000;
  double small = 0;
  double lower_half = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    std::array<std::int64_t, 100> counts{};
    for (int i = 0; i < 100; ++i) ++counts.at(random.below(100));
    small += uniformity_p_value(counts) < 0.02 ? 1 : 0;
    lower_half += uniformity_p_value(counts) < 0.5 ? 1 : 0;
  }
  EXPECT_NEAR(small, 0.02 * repeats, 4 * std::sqrt(0.02 * repeats));
  EXPECT_NEAR(lower_half, 0.5 * repeats, 4 * std::sqrt(0.25 * repeats));
}

void expect_calibrated(const Options& options) {
  const Calibration result = calibrate(study(50, 200), options).at(0);
  EXPECT_EQ(result.calibrated, true);
  EXPECT_EQ(result.failed, 0);
  for (const ParameterCalibration& parameter : result.parameters) {
    EXPECT_NEAR(parameter.coverage_90, 0.9, 4 * std::sqrt(0.09 / 200)) << parameter.name;
    EXPECT_NEAR(parameter.bias, 0, 4 * parameter.bias_se) << parameter.name;
  }
}

TEST(Calibrate, PassesNormalAndPoissonMixtures) {
  Options options;
  expect_calibrated(options);
  options.family = "poisson";
  expect_calibrated(options);
}

TEST(Calibrate, OrdersComponentsThatShareALocationOrAScale) {
  Options options;
  options.priors = {"mu = 0"};
  expect_calibrated(options);
  options.priors = {};
  options.equal_scale = true;
  expect_calibrated(options);
}

Calibration calibrate_with(const std::function<void(Replicate&)>& tamper,
                           const std::vector<std::string>& wrong_priors) {
  Experiments experiments(study(30, 200), {});
  std::ranges::copy(wrong_priors, std::back_inserter(experiments.designs[0].fitted.priors));
  const std::unique_ptr<Backend> backend = cpu_backend(1);
  Scorer scorer(experiments);
  for (std::size_t unit = 0; unit < experiments.load.units; ++unit) {
    Replicate replicate = experiments.run(unit, {backend.get()});
    tamper(replicate);
    scorer.add(replicate);
  }
  return scorer.results().at(0);
}

TEST(Calibrate, FailsOnAPlantedBiasAndCountsUnconvergedReplicates) {
  // The prior is lognormal(-0.693, 1). A Jacobian of log sigma counted twice would make it this one.
  int seen = 0;
  const auto doubt = [&seen](Replicate& replicate) {
    replicate.status = ++seen % 4 == 0 ? Status::unconverged : Status::ok;
  };
  const Calibration result = calibrate_with(doubt, {"sigma ~ lognormal(0.307, 1)"});
  EXPECT_EQ(result.calibrated, false);
  EXPECT_EQ(result.unconverged, 50);
  const ParameterCalibration& sigma = result.parameters.back();
  EXPECT_GT(sigma.bias, 0);
  EXPECT_GT(sigma.ranks.front(), sigma.ranks.back());
  EXPECT_EQ(std::reduce(sigma.ranks.begin(), sigma.ranks.end()), 200);
}

TEST(Calibrate, AFixedTruthIsNumberedAsTheFitIsAndGivesNoVerdict) {
  CalibrateOptions how = study(100, 60, {"w=[0.7,0.3] mu=[50,10] sigma=[2,4]"});
  how.n.push_back(400);
  const std::vector<Calibration> results = calibrate(how);
  ASSERT_EQ(results.size(), 2);
  EXPECT_FALSE(results[0].calibrated);
  const ParameterCalibration& mu = results[1].parameters[2];
  EXPECT_EQ(mu.truth, 10);
  EXPECT_NEAR(mu.bias, 0, 4 * mu.bias_se);
  const double width = 2 * 1.645 * 4 / std::sqrt(120);
  EXPECT_NEAR(mu.width_90, width, 0.05 * width);
  EXPECT_GT(results[0].parameters[2].width_90, 1.7 * mu.width_90);
}

}  // namespace
}  // namespace manychain
