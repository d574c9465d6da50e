// Random numbers with addresses: Philox4x32-10 (Salmon and others, 2011) at (key, chain, step, purpose).
#pragma once

#include "kernels/number.hpp"

#ifdef __CUDACC__
#include <curand_philox4x32_x.h>
#endif

namespace manychain::kernels {

/// What all chains share of an address. The counter is (chain, step's low word, step's high word, purpose and block).
struct Address {
  std::uint64_t key = 0;  ///< From the seed and the problem.
  std::uint64_t step = 0;
  std::uint32_t block = 0;  ///< The purpose in the top byte; below it, the count of blocks drawn in this step.
};

MC_INLINE std::uint64_t multiply_words(std::uint64_t a, std::uint32_t b) { return (a & 0xffffffffU) * b; }

/// Philox on 64-bit numbers whose low halves hold the words, for `Count` chains or packs side by side.
template <class Wide, int Count>
MC_INLINE void philox_rounds(const Wide (&chains)[Count], const Address& address, Wide (&words)[Count][4]) {
  auto key0 = static_cast<std::uint32_t>(address.key);
  auto key1 = static_cast<std::uint32_t>(address.key >> 32U);
  MC_UNROLL
  for (int i = 0; i < Count; ++i) {
    words[i][0] = chains[i];
    words[i][1] = Wide(static_cast<std::uint32_t>(address.step));
    words[i][2] = Wide(static_cast<std::uint32_t>(address.step >> 32U));
    words[i][3] = Wide(address.block);
  }
  MC_UNROLL
  for (int round = 0; round < 10; ++round) {
    MC_UNROLL
    for (auto& word : words) {
      const Wide first = multiply_words(word[0], 0xD2511F53U);
      const Wide second = multiply_words(word[2], 0xCD9E8D57U);
      word[0] = (second >> 32U) ^ (word[1] ^ Wide(key0));
      word[1] = second;
      word[2] = (first >> 32U) ^ (word[3] ^ Wide(key1));
      word[3] = first;
    }
    key0 += 0x9E3779B9U;
    key1 += 0xBB67AE85U;
  }
}

MC_INLINE void philox(std::uint32_t chain, const Address& address, std::uint32_t (&words)[4]) {
#ifdef __CUDA_ARCH__
  const uint4 block = curand_Philox4x32_10(
      make_uint4(chain, static_cast<unsigned>(address.step), static_cast<unsigned>(address.step >> 32U), address.block),
      make_uint2(static_cast<unsigned>(address.key), static_cast<unsigned>(address.key >> 32U)));
  words[0] = block.x;
  words[1] = block.y;
  words[2] = block.z;
  words[3] = block.w;
#else
  const std::uint64_t chains[1] = {chain};
  std::uint64_t wide[1][4];
  philox_rounds(chains, address, wide);
  for (int i = 0; i < 4; ++i) words[i] = static_cast<std::uint32_t>(wide[0][i]);
#endif
}

/// The words of one chain at one step, in order.
template <class T>
struct Random {
  Bits<T> chain{};
  Address address;
  Bits<T> words[4]{};
  int left = 0;

  MC_INLINE void seek(std::uint64_t step, std::uint32_t purpose) {
    address.step = step;
    address.block = purpose << 24U;
    left = 0;
  }

  MC_INLINE Bits<T> word() {
    if (left == 0) {
      philox(chain, address, words);
      ++address.block;
      left = 4;
    }
    --left;
    if constexpr (Plain<T>) {  // an index that varies would put the words in a GPU's local memory
      return left == 3 ? words[0] : left == 2 ? words[1] : left == 1 ? words[2] : words[3];
    } else {
      return words[3 - left];
    }
  }
};

/// The midpoint of the cell of (0, 1) that `Count` bits of the word, from bit `First` up, stand for.
template <class T, unsigned First, unsigned Count>
MC_INLINE T uniform_from(Bits<T> word) {
  constexpr double cell = 1.0 / (1U << Count);
  T value;
  convert((word >> First) & ((1U << Count) - 1), value);
  return value * T(cell) + T(cell / 2);
}

/// Strictly between 0 and 1.
template <class T>
MC_INLINE T uniform(Random<T>& random) {
  return uniform_from < T, is_single<T> ? 9 : 1, is_single<T> ? 23 : 31 > (random.word());
}

/// A whole number below `count`.
template <class T>
MC_INLINE T uniform_below(Random<T>& random, int count) {
  return min(floor(uniform(random) * T(count)), T(count - 1));
}

template <class T>
MC_INLINE T logistic(Random<T>& random) {
  const T u = uniform(random);
  return log(u / (T(1) - u));
}

template <class T>
MC_INLINE T logistic_log_density(T x) {
  return x - T(2) * softplus(x);
}

/// Standard normals by Box and Muller, a pair from each word: 20 bits set the radius and 12 the angle.
template <class T>
MC_CALL void gaussians(Random<T>& random, int count, Lanes<T> values) {
  for (int i = 0; i < count; i += 2) {
    const Bits<T> word = random.word();
    const T radius = sqrt(log2(uniform_from<T, 12, 20>(word)) * T(-2 * ln2));
    const T half_angle = uniform_from<T, 0, 12>(word) * T(pi) - T(pi / 2);
    const T h2 = square(half_angle);
    const T sine = half_angle * polynomial(h2, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800);
    const T cosine = polynomial(h2, 1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800, 1. / 479001600);
    const T twice = (radius + radius) * sine;
    values[i] = twice * cosine;
    if (i + 1 < count) values[i + 1] = radius - twice * sine;
  }
}

/// Chi-squared, for a multiple of 4 degrees of freedom: each word gives two uniforms, and each of those gives 2.
template <class T>
MC_INLINE T chi_squared(Random<T>& random, int degrees) {
  T sum(0);
  for (int done = 0; done < degrees; done += 12) {
    T product(1);
    for (int i = done; i < degrees && i < done + 12; i += 4) {
      const Bits<T> word = random.word();
      product *= uniform_from<T, 0, 16>(word) * uniform_from<T, 16, 16>(word);
    }
    sum += log2(product);
  }
  return sum * T(-2 * ln2);
}

}  // namespace manychain::kernels
