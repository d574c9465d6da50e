// The verdict and the cautious ESS: quiet on converged runs, loud on broken ones.
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "manychain/diagnose.hpp"
#include "manychain/error.hpp"
#include "tests/diagnostics/made_draws.hpp"

namespace manychain::test {
namespace {

using Kinds = std::vector<std::string>;

Kinds kinds_of(const Diagnosis& diagnosis) {
  Kinds kinds;
  for (const Problem& problem : diagnosis.problems) kinds.push_back(problem.kind);
  return kinds;
}

std::string message_of(const Diagnosis& diagnosis, const std::string& kind) {
  const auto found = std::ranges::find(diagnosis.problems, kind, &Problem::kind);
  return found == diagnosis.problems.end() ? "" : found->message;
}

DiagnoseOptions superchains_of(std::size_t size) { return {.superchain_size = size, .known = {}}; }

TEST(Verdict, RaisesFewFalseAlarms) {
  // At 1 in 1,000, four alarms in these 440 runs have a chance of 0.001.
  Random random;
  int alarms = 0;
  const auto count_alarms = [&](int runs, std::size_t chains, std::size_t draws, std::size_t superchain_size) {
    for (int run = 0; run < runs; ++run) {
      const Draws converged = converged_draws(random, chains, draws, 4, 0.05);
      alarms += static_cast<int>(!diagnose(converged, superchains_of(superchain_size)).converged);
    }
  };
  count_alarms(20, 2048, 32, 64);
  count_alarms(320, 32, 100, 4);
  count_alarms(100, 4, 1000, 0);
  EXPECT_LE(alarms, 3);
}

TEST(Verdict, CatchesChainsInTwoModes) {
  Random random;
  const Draws draws = make_draws(256, 32, 2, [&](std::size_t chain, std::size_t, std::size_t name) {
    return random.normal() + (name == 1 && chain < 128 ? 6 : 0);
  });
  const Diagnosis diagnosis = diagnose(draws, superchains_of(16));
  EXPECT_FALSE(diagnosis.converged);
  EXPECT_EQ(kinds_of(diagnosis), (Kinds{"rhat", "nested-rhat", "ess"}));
  EXPECT_NE(message_of(diagnosis, "rhat").find("for p1 ("), std::string::npos);
  EXPECT_LT(diagnosis.parameters[1].ess, 20);
}

TEST(Verdict, CatchesAMemoryOfStartsThatRhatMisses) {
  Random random;
  const Draws draws = make_draws(2048, 32, 1, [&](std::size_t chain, std::size_t, std::size_t) {
    return random.normal() + (chain / 64 % 2 == 0 ? 0.05 : -0.05);
  });
  const Diagnosis diagnosis = diagnose(draws, superchains_of(64));
  EXPECT_EQ(kinds_of(diagnosis), Kinds{"nested-rhat"});
  EXPECT_LT(diagnosis.parameters[0].ess, diagnosis.parameters[0].ess_bulk / 3);
}

TEST(Verdict, CatchesDriftThatAllChainsShare) {
  Random random;
  const auto start = [](std::size_t draw) { return std::pow(0.5, draw); };
  const auto shifted = [&](std::size_t, std::size_t draw, std::size_t) { return random.normal() + 0.4 * start(draw); };
  const auto narrow = [&](std::size_t, std::size_t t, std::size_t) { return random.normal() * (1 - 0.4 * start(t)); };
  EXPECT_EQ(kinds_of(diagnose(make_draws(2048, 32, 1, shifted), superchains_of(64))), Kinds{"drift"});
  EXPECT_EQ(kinds_of(diagnose(make_draws(2048, 32, 1, narrow), superchains_of(64))), Kinds{"drift"});
}

TEST(Verdict, CatchesTinySteps) {
  Random random;
  double start = 0;
  double state = 0;
  const Draws draws = make_draws(2048, 32, 1, [&](std::size_t chain, std::size_t draw, std::size_t) {
    if (draw == 0 && chain % 64 == 0) start = random.normal();
    return state = (draw == 0 ? start : state) + 1e-3 * random.normal();
  });
  const Diagnosis diagnosis = diagnose(draws, superchains_of(64));
  EXPECT_EQ(kinds_of(diagnosis), (Kinds{"rhat", "nested-rhat", "ess"}));
  EXPECT_NEAR(diagnosis.parameters[0].ess, 31, 1);
}

TEST(Verdict, HoldsEssToTheFloor) {
  Random random;
  const Draws draws = converged_draws(random, 4, 1000, 5, 0);
  EXPECT_TRUE(diagnose(draws).converged);
  const Diagnosis diagnosis = diagnose(draws, {.ess = 10'000, .known = {}});
  EXPECT_EQ(kinds_of(diagnosis), Kinds{"ess"});
  EXPECT_NE(message_of(diagnosis, "ess").find("and 2 more"), std::string::npos);
}

TEST(CautiousEss, IsNotFlatteredByShortChains) {
  Random random;
  const Summary summary = diagnose(converged_draws(random, 2048, 32, 1, 0), superchains_of(64)).parameters[0];
  EXPECT_GT(summary.ess_bulk, 72'000);
  EXPECT_NEAR(summary.ess, 65'536, 4 * 65'536 * std::sqrt(2.0 / 2047));
  EXPECT_DOUBLE_EQ(summary.mcse, summary.sd / std::sqrt(summary.ess));
}

TEST(CautiousEss, IsNotShrunkByTheNoiseOfFewChains) {
  Random random;
  for (const Summary& summary : diagnose(converged_draws(random, 4, 500, 40, 0.3)).parameters) {
    EXPECT_EQ(summary.ess, summary.ess_bulk);
  }
}

TEST(CautiousEss, CountsTheStartsOfFrozenChains) {
  const Draws draws =
      make_draws(2048, 32, 1, [](std::size_t chain, std::size_t, std::size_t) { return Random{chain / 128}.normal(); });
  for (const std::size_t superchain_size : {0, 64, 128}) {
    const Diagnosis diagnosis = diagnose(draws, superchains_of(superchain_size));
    EXPECT_FALSE(diagnosis.converged);
    EXPECT_EQ(diagnosis.frozen_chains, 2048);
    EXPECT_NEAR(diagnosis.parameters[0].ess, 16, 1.01);
  }
}

TEST(Pitfalls, OneFrozenChainAmong4096) {
  Random random;
  const Diagnosis diagnosis = diagnose(make_draws(
      4096, 32, 2, [&](std::size_t chain, std::size_t, std::size_t) { return chain == 1234 ? 0.3 : random.normal(); }));
  EXPECT_FALSE(diagnosis.converged);
  EXPECT_EQ(diagnosis.frozen_chains, 1);
  EXPECT_EQ(kinds_of(diagnosis), Kinds{"frozen"});
  EXPECT_NE(message_of(diagnosis, "frozen").find("1234"), std::string::npos);
}

TEST(Pitfalls, ChainsFrozenByChanceAreAdvice) {
  Random random;
  const Diagnosis diagnosis = diagnose(converged_draws(random, 4096, 4, 1, 0.2));
  EXPECT_GT(diagnosis.frozen_chains, 0);
  EXPECT_TRUE(std::ranges::find(diagnosis.problems, "frozen", &Problem::kind)->advice);
}

void expect_no_mixing_statistics(const Summary& summary) {
  for (const double value : {summary.rhat, summary.ess, summary.ess_bulk, summary.ess_tail, summary.mcse}) {
    EXPECT_TRUE(std::isnan(value));
  }
}

TEST(Pitfalls, AllZeros) {
  const Diagnosis diagnosis = diagnose(make_draws(4, 100, 1, [](auto...) { return 0.0; }));
  EXPECT_FALSE(diagnosis.converged);
  EXPECT_EQ(kinds_of(diagnosis), (Kinds{"constant", "frozen"}));
  EXPECT_EQ(diagnosis.parameters[0].mean, 0);
  EXPECT_EQ(diagnosis.parameters[0].sd, 0);
  expect_no_mixing_statistics(diagnosis.parameters[0]);
}

TEST(Pitfalls, ThreeDrawsOrFewer) {
  for (const std::size_t draws : {1, 2, 3}) {
    const auto counting = [&](std::size_t chain, std::size_t draw, std::size_t) { return draw * 5 + chain; };
    const Diagnosis diagnosis = diagnose(make_draws(5, draws, 1, counting));
    EXPECT_FALSE(diagnosis.converged);
    EXPECT_EQ(kinds_of(diagnosis), Kinds{"too-few-draws"});
    EXPECT_DOUBLE_EQ(diagnosis.parameters[0].mean, (5.0 * draws - 1) / 2);
    EXPECT_DOUBLE_EQ(diagnosis.parameters[0].q95, (5.0 * draws - 1) * 0.95);
    expect_no_mixing_statistics(diagnosis.parameters[0]);
  }
}

TEST(Pitfalls, ValuesThatAreNotFinite) {
  for (const double bad : {unknown, -std::numeric_limits<double>::infinity()}) {
    for (const std::size_t draw : {0, 500, 1000}) {
      Random random;
      Draws draws = converged_draws(random, 4, 1001, 2, 0);
      draws.row(draw, 0)[0] = bad;
      const Diagnosis diagnosis = diagnose(draws);
      EXPECT_EQ(kinds_of(diagnosis), Kinds{"non-finite"});
      expect_no_mixing_statistics(diagnosis.parameters[0]);
      EXPECT_GT(diagnosis.parameters[1].ess, 400);
    }
  }
}

TEST(Pitfalls, OneChainCannotBeJudged) {
  Random random;
  EXPECT_EQ(kinds_of(diagnose(converged_draws(random, 1, 2000, 1, 0))), Kinds{"one-chain"});
}

TEST(Pitfalls, ChainsFromOneSeed) {
  Random random;
  Draws draws = converged_draws(random, 4, 1000, 1, 0.2);
  for (std::size_t draw = 0; draw < draws.draws; ++draw) draws.row(draw, 0)[3] = draws.row(draw, 0)[1];
  EXPECT_TRUE(message_of(diagnose(draws), "copied-chains").starts_with("Chains 1 and 3"));
  draws.row(500, 0)[3] = 0;
  EXPECT_TRUE(diagnose(draws).converged);
}

TEST(Pitfalls, KnownValuesAreLeftOutOfTheVerdict) {
  Random random;
  const Draws draws = make_draws(
      4, 1000, 2, [&](std::size_t, std::size_t, std::size_t name) { return name == 0 ? 0.55 : random.normal(); });
  EXPECT_EQ(kinds_of(diagnose(draws)), Kinds{"constant"});
  const Diagnosis diagnosis = diagnose(draws, {.known = {true, false}});
  EXPECT_TRUE(diagnosis.converged);
  EXPECT_EQ(diagnosis.parameters[0].mean, 0.55);
  EXPECT_THROW(diagnose(draws, {.known = {true}}), InputError);
  EXPECT_THROW(diagnose(Draws{}), InputError);
}

}  // namespace
}  // namespace manychain::test
