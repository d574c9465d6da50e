// The CUDA back end with the CPU in the GPU's place: the same plan, arena, copies and kernel bodies.
#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/plan.hpp"
#include "tests/cuda/fibers.hpp"

namespace manychain::cuda {

/// What the device was asked to do.
struct Traffic {
  int copies_in = 0;
  int copies_out = 0;
  std::size_t bytes_in = 0;
  std::vector<Launch> launches;
};

inline constexpr Limits h100_limits{.shared_bytes = 227U << 10U};

/// Notes its work in `traffic`, if that is given.
std::unique_ptr<Backend> emulated_backend(LaneOrder order = LaneOrder::rising, const Limits& limits = h100_limits,
                                          Traffic* traffic = nullptr);

}  // namespace manychain::cuda
