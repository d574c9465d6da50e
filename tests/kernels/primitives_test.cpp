// The SIMD exponentials, logarithms and random variates against the standard library. MANYCHAIN_ISA picks the set.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/backend.hpp"
#include "kernels/random.hpp"
#include "tests/kernels/pack_probe.hpp"

namespace manychain {
namespace {

using kernels::infinity;
using kernels::Probe;
using Values = std::vector<double>;

class Primitives : public testing::TestWithParam<bool> {
 protected:
  static bool single() { return GetParam(); }

  static Values probed(Probe probe, Values values) {
    kernels::ProbeFunction* function = kernels::baseline::probe_packs;
#ifdef __x86_64__
    const std::string set = cpu_backend(1)->hardware();
    if (set != "baseline") function = set == "avx2" ? kernels::avx2::probe_packs : kernels::avx512::probe_packs;
#endif
    function(probe, single(), values.data(), static_cast<int>(values.size()));
    return values;
  }

  static double at(Probe probe, double x) { return probed(probe, Values(16, x))[0]; }

  /// Over values that floats hold exactly: `spacing` of even steps. Errors are relative to at least `least`.
  static double worst_error(Probe probe, double (*exact)(double), double reach, double (*spacing)(double),
                            double least) {
    Values grid(1U << 14U);
    for (std::size_t i = 0; i < grid.size(); ++i) {
      grid[i] = static_cast<float>(spacing(reach * (2 * static_cast<double>(i) / 16383 - 1)));
    }
    const Values found = probed(probe, grid);
    double worst = 0;
    for (std::size_t i = 0; i < grid.size(); ++i) {
      const double error = std::abs(found[i] - exact(grid[i])) / std::max(std::abs(exact(grid[i])), least);
      worst = std::isnan(error) ? infinity : std::max(worst, error);
    }
    return worst;
  }
};

double same(double x) { return x; }

/// Kolmogorov's statistic times the root of the count: above 2.5 once in 100,000 times.
template <class Cdf>
double kolmogorov(Values values, Cdf cdf) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double gap = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    gap = std::max(gap, std::abs(cdf(values[i]) - (static_cast<double>(i) + 0.5) / count));
  }
  return gap * std::sqrt(count);
}

TEST_P(Primitives, Exponentials) {
  EXPECT_LT(worst_error(Probe::exp2, std::exp2, 124, same, 0), single() ? 2e-7 : 1e-15);
  EXPECT_LT(worst_error(Probe::exp2_rough, std::exp2, 124, same, 0), single() ? 3e-6 : 1e-15);
  EXPECT_EQ(at(Probe::exp2, -infinity), 0);
  EXPECT_EQ(at(Probe::exp2, -1e30), 0);
  EXPECT_EQ(at(Probe::exp2, 2000), infinity);
  EXPECT_EQ(at(Probe::exp2, infinity), infinity);
  EXPECT_TRUE(std::isnan(at(Probe::exp2, NAN)));
  EXPECT_LT(at(Probe::exp2_rough, -infinity), 1e-37);
}

TEST_P(Primitives, Logarithms) {
  for (const double reach : {1.0, 125.0}) {
    EXPECT_LT(worst_error(Probe::log2, std::log2, reach, std::exp2, 1e-9), single() ? 4e-7 : 1e-15);
    EXPECT_LT(worst_error(Probe::log2_ordinary, std::log2, reach, std::exp2, 1), single() ? 3e-7 : 1e-15);
  }
  EXPECT_EQ(at(Probe::log2, 1), 0);
  EXPECT_EQ(at(Probe::log2, 0), -infinity);
  EXPECT_EQ(at(Probe::log2, infinity), infinity);
  EXPECT_FALSE(at(Probe::log2, -1) > -infinity);
}

TEST_P(Primitives, Softplus) {
  const auto exact = [](double x) { return std::log1p(std::exp(x)); };
  EXPECT_LT(worst_error(Probe::softplus, exact, 200, same, 1), single() ? 3e-7 : 1e-15);
}

TEST_P(Primitives, NormalsAreBoxAndMullersOfTheirWords) {
  const Values first = probed(Probe::first_normal, Values(1U << 16U));
  const Values second = probed(Probe::second_normal, Values(1U << 16U));
  double worst = 0;
  for (std::uint32_t chain = 0; chain < first.size(); ++chain) {
    kernels::Random<double> random{chain, {}};
    const std::uint32_t word = random.word();
    const double radius = std::sqrt(-2 * std::log(((word >> 12U) + 0.5) / (1U << 20U)));
    const double angle = 2 * std::numbers::pi * (((word & 4095U) + 0.5) / 4096 - 0.5);
    worst =
        std::max(worst, std::hypot(first[chain] - radius * std::sin(angle), second[chain] - radius * std::cos(angle)));
  }
  EXPECT_LT(worst, 5e-6);
  for (const Values& values : {first, second}) {
    EXPECT_LT(kolmogorov(values, [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }), 2.5);
  }
}

TEST_P(Primitives, ChiSquared) {
  const auto cdf_for = [](int degrees) {
    return [degrees](double x) {
      double tail = 0;
      double term = std::exp(-x / 2);
      for (int i = 1; i <= degrees / 2; term *= x / 2 / i++) tail += term;
      return 1 - tail;
    };
  };
  for (const int degrees : {4, 8, 12, 16, 40}) {
    const Values values = probed(Probe::chi_squared, Values(1U << 15U, degrees));
    EXPECT_LT(kolmogorov(values, cdf_for(degrees)), 2.5) << degrees;
    EXPECT_GT(kolmogorov(values, cdf_for(degrees + 2)), 2.5) << degrees;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, Primitives, testing::Bool(),
                         [](const auto& test) { return test.param ? "single" : "double"; });

}  // namespace
}  // namespace manychain
