// What the .cu files offer to gpu.cpp.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include "kernels/cuda/launch.hpp"

namespace manychain::cuda {

/// The `__global__` function. Its one argument is a `Launch`.
const void* entry_point(Kernel kernel);

/// Queues the sums. `workspace(bytes)` lends device memory that lasts until they are done.
void queue_sums(const Sums& sums, cudaStream_t stream, const std::function<std::byte*(std::size_t)>& workspace);

}  // namespace manychain::cuda
