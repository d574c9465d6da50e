// The statistics against ArviZ's, and against plain formulas where ArviZ has none.
#include <gtest/gtest.h>

#include <array>

#include "host/diagnostics/distributions.hpp"
#include "host/diagnostics/ranks.hpp"
#include "manychain/diagnose.hpp"
#include "tests/diagnostics/made_draws.hpp"

namespace manychain::test {
namespace {

/// Autoregressive chains in integer arithmetic, so that Python makes the very same numbers.
struct Recipe {
  const char* name;
  std::size_t chains;
  std::size_t draws;
  std::int64_t memory;    ///< The autoregression's coefficient, in 1024ths.
  std::uint64_t repeats;  ///< The chance that a draw repeats the last, in 1024ths.
  std::int64_t grain;     ///< Values are divided by this, and rounded.
  std::int64_t apart;     ///< Added to every other chain.
  double scale;
  double offset;
};

struct Case {
  Recipe recipe;
  std::array<double, 8> expected;
};

constexpr auto cases = std::to_array<Case>({
#include "tests/diagnostics/arviz_cases.inc"
});

Draws draws_of(const Recipe& recipe) {
  Random random;
  std::int64_t state = 0;
  return make_draws(recipe.chains, recipe.draws, 1, [&](std::size_t chain, std::size_t draw, std::size_t) {
    const std::uint64_t bits = random.bits();
    if (draw == 0) state = 0;
    if (draw == 0 || bits % 1024 >= recipe.repeats) {
      state = state * recipe.memory / 1024 + static_cast<std::int64_t>((bits >> 44U) - (bits >> 24U) % (1U << 20U));
    }
    const std::int64_t whole = state / recipe.grain + static_cast<std::int64_t>(chain % 2) * recipe.apart;
    const volatile double scaled = static_cast<double>(whole) * recipe.scale;  // Not fused with the sum.
    return scaled + recipe.offset;
  });
}

TEST(Statistics, AgreeWithArviz) {
  for (const auto& [recipe, expected] : cases) {
    const Summary found = diagnose(draws_of(recipe)).parameters[0];
    const std::array values{found.mean, found.sd,       found.q5,       found.q50,
                            found.q95,  found.ess_bulk, found.ess_tail, found.rhat};
    for (std::size_t i = 0; i < values.size(); ++i) {
      SCOPED_TRACE(std::string(recipe.name) + ", statistic " + std::to_string(i));
      const bool location = i < 5 && i != 1;
      if (std::isnan(expected[i])) {
        EXPECT_TRUE(std::isnan(values[i]));
      } else {
        EXPECT_NEAR(values[i], expected[i], location ? 1e-9 * expected[1] + 5e-16 * recipe.offset : 1e-6 * expected[i]);
      }
    }
  }
}

TEST(Statistics, NormalScoresAreExactToAFloat) {
  for (const std::size_t count : {2, 7, 2560, 30'001}) {
    const Buffer<float> scores = diagnostics::normal_scores(count);
    ASSERT_EQ(scores.size(), 2 * count - 1);
    for (std::size_t entry = 0; entry < scores.size(); ++entry) {
      const double rank = static_cast<double>(entry) / 2 + 1;
      const double z = diagnostics::normal_quantile((rank - 0.375) / (static_cast<double>(count) + 0.25));
      ASSERT_NEAR(scores[entry], z, 6e-8 * std::abs(z) + 2e-8) << count << " " << entry;
    }
  }
}

TEST(Statistics, NestedRhatFollowsItsDefinition) {
  // Two superchains of two chains: chain means 1, 3 and 7, 9; each chain's variance is 4/3.
  const Draws draws = make_draws(4, 4, 1, [](std::size_t chain, std::size_t draw, std::size_t) {
    return std::array{1.0, 3.0, 7.0, 9.0}[chain] + (draw % 2 == 0 ? 1 : -1);
  });
  DiagnoseOptions options;
  EXPECT_TRUE(std::isnan(diagnose(draws, options).parameters[0].nested_rhat));
  options.superchain_size = 2;
  EXPECT_NEAR(diagnose(draws, options).parameters[0].nested_rhat, std::sqrt(1 + 18 / (2 + 4.0 / 3)), 1e-12);
}

TEST(Statistics, ShortChainsDoNotBiasTheAutocorrelation) {
  Random random;
  double state = 0;
  const Draws draws = make_draws(2048, 32, 1, [&](std::size_t, std::size_t draw, std::size_t) {
    return state = draw == 0 ? random.normal() : 0.8 * state + 0.6 * random.normal();
  });
  const std::vector<double> found = diagnose(draws).parameters[0].autocorrelation;
  ASSERT_EQ(found.size(), 17);
  EXPECT_EQ(found[0], 1);
  const double standard_error = std::sqrt(1.64 / 0.36 / (2048 * 16));  // Bartlett's, at the longest lag.
  for (std::size_t lag = 1; lag < found.size(); ++lag) EXPECT_NEAR(found[lag], std::pow(0.8, lag), 4 * standard_error);
}

TEST(Statistics, UnitsChangeNothing) {
  const auto summary_in = [](double unit, double offset) {
    Random random;
    DiagnoseOptions options;
    options.superchain_size = 16;
    const auto value = [&](auto...) { return std::round(random.normal() * 1024) * unit + offset; };
    return diagnose(make_draws(256, 32, 1, value), options).parameters[0];
  };
  const Summary plain = summary_in(1, 0);
  for (const auto& [unit, offset] : {std::pair{0x1p-20, 1e8}, {0x1p-700, 0}, {0x1p700, 0}}) {
    const Summary other = summary_in(unit, offset);
    EXPECT_DOUBLE_EQ(other.sd / unit, plain.sd);
    EXPECT_DOUBLE_EQ(other.ess, plain.ess);
    EXPECT_DOUBLE_EQ(other.mcse / unit, plain.mcse);
    EXPECT_DOUBLE_EQ(other.nested_rhat, plain.nested_rhat);
    EXPECT_EQ(other.autocorrelation, plain.autocorrelation);
  }
}

TEST(Statistics, ThreadsChangeNothing) {
  Random random;
  const Draws draws = make_draws(128, 41, 5, [&](auto...) { return random.normal(); });
  const auto numbers = [&](int threads) {
    std::vector<double> all;
    for (const Summary& s : diagnose(draws, {.superchain_size = 8, .known = {}, .threads = threads}).parameters) {
      all.insert(all.end(), {s.mean, s.sd, s.q5, s.ess, s.ess_bulk, s.ess_tail, s.rhat, s.nested_rhat});
    }
    return all;
  };
  EXPECT_EQ(numbers(1), numbers(3));
}

}  // namespace
}  // namespace manychain::test
