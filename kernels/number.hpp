// The primitives that chain code uses, for one chain in a `float` or `double`. kernels/cpu/pack.hpp has the same for
// one chain in each SIMD lane.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

// Files built for different instruction sets must not share a symbol, so whatever does not depend on the number type
// is always inlined. MC_CALL marks large functions of the number type, which the CPU calls and the GPU inlines.
// MC_HEAVY marks those that both call, to keep the build short.
#ifdef __CUDACC__
#define MC_INLINE __host__ __device__ __forceinline__
#define MC_CALL __host__ __device__ __forceinline__
#define MC_HEAVY __host__ __device__ __noinline__
#else
#define MC_INLINE [[gnu::always_inline]] inline
#define MC_CALL [[gnu::noinline]]
#define MC_HEAVY [[gnu::noinline]]
#endif
#define MC_LAMBDA __attribute__((always_inline))
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define MC_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define MC_UNROLL
#else
#define MC_UNROLL _Pragma("GCC unroll 16")
#endif
#ifdef __CUDA_ARCH__
#define MC_NO_UNROLL _Pragma("unroll 1")
#else
#define MC_NO_UNROLL
#endif

namespace manychain::kernels {

inline constexpr double infinity = HUGE_VAL;
inline constexpr double ln2 = 0.6931471805599453;
inline constexpr double log2e = 1.4426950408889634;
inline constexpr double pi = 3.141592653589793;

template <class T>
struct Number {
  using Scalar = T;
  using Bits = std::uint32_t;  ///< A random word for each lane.
  static constexpr int lanes = 1;
};
template <class T>
using Scalar = typename Number<T>::Scalar;
template <class T>
using Bits = typename Number<T>::Bits;
template <class T>
inline constexpr bool is_single = sizeof(Scalar<T>) == sizeof(float);
template <class T>
concept Plain = Number<T>::lanes == 1;

template <Plain T>
MC_INLINE T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}
MC_INLINE bool any(bool condition) { return condition; }

MC_INLINE float min(float a, float b) { return ::fminf(a, b); }
MC_INLINE float max(float a, float b) { return ::fmaxf(a, b); }
MC_INLINE float abs(float x) { return ::fabsf(x); }
MC_INLINE float sqrt(float x) { return ::sqrtf(x); }
MC_INLINE float floor(float x) { return ::floorf(x); }
/// One special-function instruction on a GPU.
MC_INLINE float exp2(float x) {
#ifdef __CUDA_ARCH__
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
#else
  return ::exp2f(x);
#endif
}
MC_INLINE float log2(float x) { return ::log2f(x); }
MC_INLINE double min(double a, double b) { return ::fmin(a, b); }
MC_INLINE double max(double a, double b) { return ::fmax(a, b); }
MC_INLINE double abs(double x) { return ::fabs(x); }
MC_INLINE double sqrt(double x) { return ::sqrt(x); }
MC_INLINE double floor(double x) { return ::floor(x); }
MC_INLINE double exp2(double x) { return ::exp2(x); }
MC_INLINE double log2(double x) { return ::log2(x); }

/// 2^x in the observation loop, for x below the largest exponent.
MC_INLINE float exp2_negative(float x) { return exp2(x); }
MC_INLINE double exp2_negative(double x) { return exp2(x); }

/// log2(x) for a positive, normal x in the observation loop.
MC_INLINE float log2_ordinary(float x) {
#ifdef __CUDA_ARCH__
  float power;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
#else
  return ::log2f(x);
#endif
}
MC_INLINE double log2_ordinary(double x) { return ::log2(x); }

/// log2(1 + x) for x >= 0, with a small relative error.
MC_INLINE float log2_1p(float x) { return ::log1pf(x) * static_cast<float>(log2e); }
MC_INLINE double log2_1p(double x) { return ::log1p(x) * log2e; }

/// `table[index]`, where `index` is a whole number below `lookup_size`, and the table has that many entries.
inline constexpr int lookup_size = 32;
template <Plain T>
MC_INLINE T lookup(const T* table, T index) {
  return table[static_cast<int>(index)];
}

/// The value of a word below 2^31.
template <Plain T>
MC_INLINE void convert(std::uint32_t word, T& value) {
  value = static_cast<T>(word);
}

template <class T>
MC_INLINE T exp(T x) {
  return exp2(x * T(log2e));
}
template <class T>
MC_INLINE T log(T x) {
  return log2(x) * T(ln2);
}
template <class T>
MC_INLINE T square(T x) {
  return x * x;
}
template <class T>
MC_INLINE T clamp(T x, double low, double high) {
  return min(max(x, T(low)), T(high));
}
/// log(1 + e^x).
template <class T>
MC_INLINE T softplus(T x) {
  return max(x, T(0)) + log(T(1) + exp(-abs(x)));
}

/// The polynomial with these coefficients, the constant first.
template <class T, class... Rest>
MC_INLINE T polynomial(T x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return T(first);
  } else {
    return polynomial(x, rest...) * x + T(first);
  }
}

/// An array that one chain (or one pack of chains) owns. On a GPU its entries are strided across threads.
template <class T>
struct Lanes {
  T* first = nullptr;
  int stride = 1;

  MC_INLINE T& operator[](int index) const { return first[offset(index)]; }
  MC_INLINE Lanes operator+(int index) const { return {first + offset(index), stride}; }
  [[nodiscard]] MC_INLINE std::ptrdiff_t offset(int index) const {
    return Plain<T> ? static_cast<std::ptrdiff_t>(index) * stride : index;
  }
};

template <class T>
MC_INLINE void copy(Lanes<T> from, int count, Lanes<T> to) {
  for (int i = 0; i < count; ++i) to[i] = from[i];
}

}  // namespace manychain::kernels
