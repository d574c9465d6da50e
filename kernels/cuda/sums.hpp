// Sums across chains with Thrust, for all of a call's tasks at once.
#pragma once

#include <thrust/scan.h>
#include <thrust/transform.h>

#include "kernels/cuda/launch.hpp"

namespace manychain::cuda {

struct SumBetween {
  const double* running;

  MC_INLINE double operator()(std::int64_t first, std::int64_t end) const {
    return (end > 0 ? running[end - 1] : 0) - (first > 0 ? running[first - 1] : 0);
  }
};

/// The values are counts, so every partial sum is exact: neither the order nor the other tasks can change a total.
/// Unlike a reduction by key, a scan needs no keys and does not make the host wait.
template <class Policy>
void sum_across_chains(const Policy& policy, const Sums& sums) {
  thrust::inclusive_scan(policy, sums.values, sums.values + sums.value_count, sums.values);
  thrust::transform(policy, sums.bounds, sums.bounds + sums.total_count, sums.bounds + 1, sums.totals,
                    SumBetween{sums.values});
}

}  // namespace manychain::cuda
