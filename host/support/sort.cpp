// Highway's quicksort, which picks its instruction set at run time.
#include "host/support/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

namespace manychain {
namespace {

const hwy::Sorter& sorter() {
  thread_local const hwy::Sorter instance;
  return instance;
}

}  // namespace

void sort_values(std::span<float> values) { sorter()(values.data(), values.size(), hwy::SortAscending()); }
void sort_values(std::span<double> values) { sorter()(values.data(), values.size(), hwy::SortAscending()); }
void sort_values(std::span<std::uint64_t> values) { sorter()(values.data(), values.size(), hwy::SortAscending()); }

}  // namespace manychain
