// sums.hpp on a CUDA stream. Thrust is slow to compile, so it stays apart from the chain code.
#include <thrust/system/cuda/execution_policy.h>

#include "kernels/cuda/device_code.hpp"
#include "kernels/cuda/sums.hpp"

namespace manychain::cuda {
namespace {

/// Thrust's own allocator would call cudaMalloc and cudaFree each time, and the latter waits for the whole device.
struct Borrower {
  using value_type = char;
  const std::function<std::byte*(std::size_t)>& workspace;

  char* allocate(std::ptrdiff_t bytes) { return reinterpret_cast<char*>(workspace(bytes)); }
  void deallocate(char* /*block*/, std::size_t /*bytes*/) {}
};

}  // namespace

void queue_sums(const Sums& sums, cudaStream_t stream, const std::function<std::byte*(std::size_t)>& workspace) {
  Borrower borrower{workspace};
  sum_across_chains(thrust::cuda::par_nosync(borrower).on(stream), sums);
}

}  // namespace manychain::cuda
