// The data, options and expectations that the tests of whole fits share.
#pragma once

#include <fmt/core.h>

#include "manychain/fit.hpp"
#include "tests/support/options.hpp"
#include "tests/support/reference.hpp"

namespace manychain {

using reference::column;
using Values = std::vector<double>;

inline const Data two_clusters = column(reference::simulate({{60, -5, 1}, {40, 5, 2}}));

inline Options with(Options options, void (*change)(Options&)) {
  change(options);
  return options;
}

/// A short run of a given length, for tests that do not look at the verdict.
inline Options brief(Options options) {
  options.chains = 48;
  options.burn_in = 40;
  options.draws = 8;
  options.thin = 2;
  return options;
}

inline const Summary& summary(const Fit& result, const std::string& name) {
  return result.parameters.at(std::ranges::find(result.parameters, name, &Summary::name) - result.parameters.begin());
}

inline double mean(const Fit& result, const std::string& name) { return summary(result, name).mean; }

inline std::string problems(const Fit& result) {
  std::string text;
  for (const Problem& problem : result.problems) text += fmt::format("{}: {}\n", problem.kind, problem.message);
  return text;
}

inline testing::AssertionResult converged(const Fit& result) {
  return testing::AssertionResult(result.converged) << problems(result);
}

inline testing::AssertionResult reports(const Fit& result, const std::string& kind, const std::string& words = "") {
  const auto found = std::ranges::find(result.problems, kind, &Problem::kind);
  return testing::AssertionResult(found != result.problems.end() && found->message.find(words) != std::string::npos)
         << problems(result);
}

inline bool all_finite(const Fit& result) {
  return std::ranges::all_of(result.draws.values, [](double value) { return std::isfinite(value); });
}

inline void expect_mean(const Fit& result, const std::string& name, double exact) {
  EXPECT_NEAR(mean(result, name), exact, 5 * summary(result, name).mcse) << name;
}

inline void expect_evidence(const Estimate& found, double exact) {
  EXPECT_LT(found.se, 0.05);
  EXPECT_NEAR(found.value, exact, 5 * found.se + 1e-3);  // and single precision's rounding
}

/// `second` is a fit to the data of `first` times `scale` plus `shift`.
inline void expect_same_posterior(const Fit& first, const Fit& second, double scale = 1, double shift = 0) {
  EXPECT_TRUE(converged(first));
  EXPECT_TRUE(converged(second));
  for (const Summary& one : first.parameters) {
    const Summary& other = summary(second, one.name);
    const double units = one.name.starts_with('w') ? 1 : scale;
    const double error = std::hypot(one.mcse, other.mcse / units);
    EXPECT_NEAR((other.mean - (one.name.starts_with("mu") ? shift : 0)) / units, one.mean, 5 * error) << one.name;
    EXPECT_NEAR(other.sd / units, one.sd, 8 * error) << one.name;
  }
  const Estimate a = first.log_evidence.value_or(Estimate{});
  const Estimate b = second.log_evidence.value_or(Estimate{});
  EXPECT_NEAR(b.value + static_cast<double>(first.observations) * std::log(scale), a.value,
              5 * std::hypot(a.se, b.se) + 0.02);
}

/// Three clusters that mirror about 0, so that two components have two modes of equal mass.
inline Data mirrored_clusters() {
  Values values = reference::simulate({{20, 10, 1}, {20, 0, 1}});
  for (std::size_t i = 0; i < 40; ++i) values.push_back(-values[i]);
  return column(values);
}

}  // namespace manychain
