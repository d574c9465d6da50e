// The benchmark's plan of cases, and how its figures follow from each other. No speed is asserted.
#include "manychain/bench.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "host/bench/sweeps.hpp"

namespace manychain {
namespace {

const BenchHardware six_cores{"Test", "avx2", 6, 1e10, ""};

template <class T>
std::vector<T> swept(const std::vector<BenchRow>& rows, std::string_view sweep, T BenchCase::*member) {
  std::vector<T> values;
  for (const BenchRow& row : rows) {
    if (row.sweep == sweep) values.push_back(row.settings.*member);
  }
  return values;
}

TEST(BenchPlan, SweepsOneSettingAtATimeFromTheGivenBase) {
  BenchOptions options;
  options.chains = {16, 160};
  options.k = {3, 5, 1};
  options.n = {777};
  const std::vector<BenchRow> rows = plan_sweeps(options, six_cores);
  EXPECT_EQ(rows.size(), 5U);
  EXPECT_EQ(swept(rows, "chains", &BenchCase::chains), options.chains);
  EXPECT_EQ(swept(rows, "chains", &BenchCase::k), std::vector(2, 2));
  EXPECT_EQ(swept(rows, "k", &BenchCase::k), options.k);
  EXPECT_EQ(swept(rows, "k", &BenchCase::n), std::vector<std::int64_t>(3, 777));
  EXPECT_EQ(swept(rows, "k", &BenchCase::threads), std::vector(3, 6));
}

TEST(BenchPlan, AMachineOptionAloneKeepsTheDefaultRanges) {
  EXPECT_EQ(swept(plan_sweeps({}, six_cores), "threads", &BenchCase::threads), (std::vector{1, 2, 4, 6}));
  BenchOptions options;
  options.threads = {3};
  const std::vector<BenchRow> rows = plan_sweeps(options, six_cores);
  EXPECT_GT(swept(rows, "n", &BenchCase::n).size(), 2U);
  EXPECT_TRUE(std::ranges::all_of(rows, [](const BenchRow& row) { return row.settings.threads == 3; }));
}

TEST(BenchPlan, LongDataGetFewerChainsUnlessTheyAreGiven) {
  BenchOptions options;
  options.n = {1000, 1'000'000, 20'000'000};
  EXPECT_EQ(swept(plan_sweeps(options, six_cores), "n", &BenchCase::chains),
            (std::vector<std::int64_t>{2048, 512, 96}));
  options.chains = {5000};
  EXPECT_EQ(swept(plan_sweeps(options, six_cores), "n", &BenchCase::chains), std::vector<std::int64_t>(3, 5000));
}

TEST(Bench, FiguresFollowFromEachOther) {
  BenchOptions options;
  options.chains = {64};
  options.n = {200};
  options.families = {"normal", "poisson"};
  options.precisions = {Precision::single, Precision::double_};
  options.repeats = 2;
  options.seconds = 1e-4;
  const Bench result = bench(options);
  ASSERT_EQ(result.rows.size(), 4U);
  for (const BenchRow& row : result.rows) {
    const Spread& steps = row.steps_per_second;
    EXPECT_GT(steps.least, 0);
    EXPECT_DOUBLE_EQ(steps.median, (steps.least + steps.most) / 2);
    EXPECT_DOUBLE_EQ(row.observations_per_second.most, steps.most * static_cast<double>(row.rows));
    EXPECT_TRUE(row.converged) << row.note;
    EXPECT_GE(row.ess_per_second.most * row.fit_seconds.most, 10000);
    EXPECT_GT(row.limit_share, 0);
  }
  EXPECT_EQ(result.rows[0].rows, 200);
  EXPECT_EQ(result.rows[2].sweep, "precision");
  EXPECT_EQ(result.rows[2].steps_per_second.median, result.rows[0].steps_per_second.median);
}

TEST(Bench, StopsWhenProgressThrows) {
  BenchOptions options;
  options.progress = [](std::string_view, double) { throw std::out_of_range("stop"); };
  EXPECT_THROW(bench(options), std::out_of_range);
}

}  // namespace
}  // namespace manychain
