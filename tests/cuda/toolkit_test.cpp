// The parts of the CUDA toolkit that also compile for the host: cuRAND's Philox, and Thrust.
#include <gtest/gtest.h>

#ifdef MANYCHAIN_CUDA
#include <thrust/execution_policy.h>
#include <vector_types.h>

#define QUALIFIERS inline
#include <curand_philox4x32_x.h>

#include <array>
#include <random>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/cuda/sums.hpp"
#include "tests/cuda/pack_words.hpp"

namespace manychain {
namespace {

using kernels::Address;

std::uint32_t curand_word(std::uint32_t chain, const Address& at, int index) {
  const auto low = [](std::uint64_t value) { return static_cast<unsigned>(value); };
  const uint4 block = curand_Philox4x32_10({chain, low(at.step), low(at.step >> 32U), at.block + index / 4},
                                           {low(at.key), low(at.key >> 32U)});
  return std::array{block.x, block.y, block.z, block.w}.at(index % 4);
}

void expect_curands_words(kernels::PackWords* pack_words) {
  constexpr int count = 9;
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto chain = static_cast<std::uint32_t>(random());
    const Address address{random(), random(), static_cast<std::uint32_t>(random())};
    std::array<std::uint32_t, count * 16> words{};
    const int lanes = pack_words(trial % 2 == 0, chain, address, count, words.data());
    ASSERT_GT(lanes, 0);
    for (int i = 0; i < count * lanes; ++i) ASSERT_EQ(words.at(i), curand_word(chain + i % lanes, address, i / lanes));
  }
}

TEST(Philox, ScalarIsCurands) {
  expect_curands_words([](bool, std::uint32_t chain, const Address& address, int count, std::uint32_t* words) {
    kernels::Random<float> random{chain, address};
    for (int i = 0; i < count; ++i) words[i] = random.word();
    return 1;
  });
}

TEST(Philox, BaselineIsCurands) { expect_curands_words(kernels::baseline::pack_words); }

#ifdef __x86_64__
TEST(Philox, Avx2IsCurands) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  expect_curands_words(kernels::avx2::pack_words);
}

TEST(Philox, Avx512IsCurands) {
  if (!__builtin_cpu_supports("avx512dq")) GTEST_SKIP() << "this processor lacks AVX-512";
  expect_curands_words(kernels::avx512::pack_words);
}
#endif

TEST(Thrust, SumsEachStretchEmptyOnesIncluded) {
  std::vector<double> values{1, 2, 3, 1e15, 5, 6, 7};
  const std::vector<std::int64_t> bounds{0, 0, 3, 4, 4, 7};
  std::vector<double> totals(5, -1);
  cuda::sum_across_chains(thrust::host, {values.data(), 7, bounds.data(), totals.data(), 5});
  EXPECT_EQ(totals, (std::vector<double>{0, 6, 1e15, 0, 18}));
}

}  // namespace
}  // namespace manychain

#else
TEST(Toolkit, IsPresent) { GTEST_SKIP() << "this build has no CUDA toolkit"; }
#endif
