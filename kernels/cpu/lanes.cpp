// The chain code on SIMD packs. The build compiles this file once for each instruction set.
#include "kernels/cpu/climb.hpp"
#include "kernels/cpu/peak.hpp"
#include "kernels/cpu/report.hpp"
#include "kernels/step.hpp"

namespace manychain::kernels {
inline namespace MANYCHAIN_ISA {

template <class S>
LaneKernels<S> lane_kernels() {
  return {
      Pack<S>::lanes,
      [](const Job<S>& job) { return Climber<S>(job, {}).size; },
      [](const Job<S>& job, int first_chain, void* memory) { run_chain(job, LanePlace<S>(job, first_chain, memory)); },
      climb_pack<S>,
      terms_of_pack<S>,
      report_pack<S>,
      spin_multiply_adds<S>};
}

template LaneKernels<float> lane_kernels<float>();
template LaneKernels<double> lane_kernels<double>();

}  // namespace MANYCHAIN_ISA
}  // namespace manychain::kernels
