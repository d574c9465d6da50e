// The study of starting values, on posteriors whose modes and traps are known.
#include "manychain/sensitivity.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "manychain/error.hpp"
#include "tests/analyses/made_data.hpp"

namespace manychain {
namespace {

Options with_priors(std::vector<std::string> priors) {
  Options options;
  options.priors = std::move(priors);
  return options;
}

SensitivityOptions small(std::vector<std::string> starts, std::int64_t chains, std::int64_t steps) {
  return {std::move(starts), {}, {}, chains, steps};
}

/// The priors tell the components apart, so the labelling that they dislike is a trap.
const Sensitivity& with_a_trap() {
  static const Sensitivity study = [] {
    SensitivityOptions how = small({"map", "prior", "grid"}, 2025, 600);
    how.inits = {"mu=[6,0]"};
    return sensitivity(clusters({{40, 0, 1}, {60, 6, 1}}), with_priors({"mu ~ normal([0, 6], 1.5)"}), how);
  }();
  return study;
}

TEST(Sensitivity, AdaptiveChainsEndAsDrawsOfThePosterior) {
  const Sensitivity& study = with_a_trap();
  const Start& map = study.starts[0];
  const auto chains = static_cast<double>(map.chains);
  for (std::size_t i = 0; i < study.reference.parameters.size(); ++i) {
    const Summary& truth = study.reference.parameters[i];
    const std::span ends(map.ends.row(1, i), map.ends.chains);
    for (const auto& [quantile, share] :
         {std::pair(truth.q5, 0.05), std::pair(truth.q50, 0.5), std::pair(truth.q95, 0.95)}) {
      const auto below = std::ranges::count_if(ends, [limit = quantile](double value) { return value < limit; });
      EXPECT_NEAR(static_cast<double>(below) / chains, share, 4.5 * std::sqrt(share * (1 - share) / chains))
          << truth.name;
    }
  }
  EXPECT_NEAR(map.acceptance, 0.274, 0.03);
}

TEST(Sensitivity, PriorStartsLoseStepsToTheMap) {
  const Sensitivity& study = with_a_trap();
  EXPECT_EQ(study.starts[0].steps_to_converge, 0);
  EXPECT_GT(study.starts[0].burn_in.value_or(0), 10);  // the chains must still spread out
  EXPECT_EQ(study.recommendation.start, "map");
  const Start& prior = study.starts[1];
  EXPECT_GT(prior.steps_to_converge, 20);
  EXPECT_GT(prior.steps_q90, prior.steps_to_converge);
  EXPECT_TRUE(std::ranges::is_sorted(prior.share_converged));
  EXPECT_NEAR(prior.share_converged.back(), 1 - prior.stuck, 1e-12);
}

TEST(Sensitivity, AChainEntersWhenItsDensityFirstPassesTheThreshold) {
  const Sensitivity& study = with_a_trap();
  const auto& densities = study.reference.sample_stats.values;
  const auto below = std::ranges::count_if(densities, [&](double lp) { return lp < study.threshold; });
  EXPECT_NEAR(static_cast<double>(below) / static_cast<double>(densities.size()), 0.01, 0.003);
  const Start& prior = study.starts[1];
  for (std::size_t path = 0; path < prior.path_chains.size(); ++path) {
    const std::int64_t entry = prior.entry_step[prior.path_chains[path]];
    for (std::size_t at = 0; at < study.checkpoints.size(); ++at) {
      if (entry >= 0 && study.checkpoints[at] > entry) break;
      EXPECT_EQ(prior.paths.row(at, prior.paths.names.size() - 1)[path] > study.threshold,
                study.checkpoints[at] == entry);
    }
  }
}

TEST(Sensitivity, FindsATrapOfNoMass) {
  const Sensitivity& study = with_a_trap();
  const Start& swapped = study.starts[3];
  const auto place = std::ranges::max_element(swapped.mode_shares) - swapped.mode_shares.begin();
  const Attractor& trap = study.modes[place];
  EXPECT_TRUE(trap.trap);
  EXPECT_NEAR(trap.parameters[2], 6, 0.2);
  EXPECT_NEAR(std::log(trap.mass), -16, 1);  // each mean lies 4 prior sds further off
  EXPECT_GT(swapped.mode_shares[place], 0.99);
  EXPECT_TRUE(std::isnan(swapped.steps_to_converge));
  EXPECT_GT(swapped.largest_bias, 10);

  const Start& grid = study.starts[2];
  EXPECT_GT(grid.mode_shares[place], 0.2);
  EXPECT_NEAR(std::reduce(grid.mode_shares.begin(), grid.mode_shares.end()) + grid.elsewhere, 1, 1e-12);
}

TEST(Sensitivity, DoesNotRecommendAMapThatMissesAMode) {
  const Sensitivity study = sensitivity(clusters({{40, -8, 1}, {40, 0, 1}, {40, 8, 1}}), {}, small({"map"}, 2048, 300));
  ASSERT_GE(study.modes.size(), 2);
  EXPECT_NEAR(study.modes[0].mass, 0.5, 0.03);
  EXPECT_NEAR(study.modes[1].mass, 0.5, 0.03);
  EXPECT_EQ(study.starts[0].steps_to_converge, 0);
  EXPECT_GT(std::ranges::max(study.starts[0].mode_shares), 0.98);
  EXPECT_FALSE(study.recommendation.start);
  EXPECT_NE(study.recommendation.message.find("of the mass"), std::string::npos);
}

TEST(Sensitivity, ChainsThatHardlyMoveAreNotRecommended) {
  Options options;
  options.k = 1;
  options.step_size = 1e-5;
  const Sensitivity study = sensitivity(clusters({{2000, 0, 1}}), options, small({"map"}, 256, 50));
  EXPECT_LT(study.starts[0].largest_bias, Sensitivity::bias_limit);
  EXPECT_GT(study.starts[0].acceptance, 0.99);
  EXPECT_FALSE(study.recommendation.start);
}

TEST(Sensitivity, AStartDependsOnNeitherThreadsNorOtherStarts) {
  const Data data = clusters({{30, 0, 1}, {30, 5, 1}});
  Options options;
  options.threads = 1;
  const Sensitivity alone = sensitivity(data, options, small({"prior"}, 100, 100));
  options.threads = 2;
  const Sensitivity together = sensitivity(data, options, small({"data", "prior"}, 100, 100));
  EXPECT_EQ(alone.starts[0].ends.values, together.starts[1].ends.values);
}

TEST(Sensitivity, TheGridStartsAtTheCentresOfItsCells) {
  SensitivityOptions how = small({"grid"}, 8, 1);
  how.axes = {"w[1]=0:1:2", "sigma[0]=0:8"};
  const Draws ends = sensitivity(clusters({{30, 0, 1}, {30, 5, 1}}), {}, how).starts[0].ends;
  for (int chain = 0; chain < 8; ++chain) {
    EXPECT_NEAR(ends.row(0, 1)[chain], chain % 2 == 0 ? 0.25 : 0.75, 1e-6);
    EXPECT_NEAR(ends.row(0, 4)[chain], 1 + chain - chain % 2, 1e-6);
  }
}

TEST(Sensitivity, RefusesStartsThatCannotRun) {
  const Data data = clusters({{30, 0, 1}});
  const auto refused = [&](const SensitivityOptions& how) {
    EXPECT_THROW(sensitivity(data, with_priors({"sigma ~ uniform(0, 5)"}), how), InputError);
  };
  refused(small({"best"}, 10, 10));
  refused(small({}, 10, 10));
  refused(small({"map"}, 1, 10));
  refused(small({"map"}, 10, 0));
  refused({{}, {"sigma=[9,1]"}, {}});
  refused({{"grid"}, {}, {"sigma[0]=1:9"}});
  refused({{"grid"}, {}, {"mu[0]=0:1:100", "mu[1]=0:1:100"}});
}

}  // namespace
}  // namespace manychain
