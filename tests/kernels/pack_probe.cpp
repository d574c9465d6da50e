// The build compiles this file once for each instruction set.
#include "tests/kernels/pack_probe.hpp"

#include "kernels/cpu/pack_math.hpp"

namespace manychain::kernels {
inline namespace MANYCHAIN_ISA {
namespace {

template <class T>
T apply(Probe probe, T x, Random<T>& random) {
  switch (probe) {
    case Probe::exp2:
      return exp2(x);
    case Probe::exp2_rough:
      return exp2_rough(x, 1);
    case Probe::log2:
      return log2(x);
    case Probe::log2_ordinary:
      return log2_ordinary(x);
    case Probe::softplus:
      return softplus(x);
    case Probe::chi_squared:
      return chi_squared(random, static_cast<int>(x.v[0]));
    default:
      T pair[2];
      gaussians(random, 2, Lanes<T>{pair});
      return pair[probe == Probe::first_normal ? 0 : 1];
  }
}

template <class T>
void apply_to_all(Probe probe, double* values, int count) {
  for (int first = 0; first < count; first += T::lanes) {
    Random<T> random;
    T x(0);
    for (int lane = 0; lane < T::lanes; ++lane) {
      random.chain.v[lane] = first + lane;
      x.v[lane] = static_cast<Scalar<T>>(values[first + lane]);
    }
    x = apply(probe, x, random);
    for (int lane = 0; lane < T::lanes; ++lane) values[first + lane] = x.v[lane];
  }
}

}  // namespace

void probe_packs(Probe probe, bool single, double* values, int count) {
  (single ? apply_to_all<Floats> : apply_to_all<Doubles>)(probe, values, count);
}

}  // namespace MANYCHAIN_ISA
}  // namespace manychain::kernels
