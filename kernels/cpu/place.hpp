// Where a pack of chains runs on the CPU: the `Place` of kernels/step.hpp.
#pragma once

#include "kernels/chain.hpp"
#include "kernels/cpu/shortcuts.hpp"
#include "kernels/intervals.hpp"

namespace manychain::kernels {
inline namespace MANYCHAIN_ISA {

template <class S>
struct LanePlace {
  using T = Pack<S>;
  using Row = Vector<double, T::lanes>;
  Lanes<T> memory;
  int first = 0;
  int active = 0;  ///< Lanes past the job's last chain repeat its work, and store nothing.

  LanePlace(const Job<S>& job, int first_chain, void* packs)
      : memory{static_cast<T*>(packs)},
        first(first_chain),
        active(job.chains.count - first < T::lanes ? job.chains.count - first : T::lanes) {}

  [[nodiscard]] MC_INLINE Words<S> chain() const {
    Words<S> numbers{};
    for (int lane = 0; lane < T::lanes; ++lane) numbers.v[lane] = first + (lane < active ? lane : active - 1);
    return numbers;
  }

  MC_INLINE T load(const double* row) const {
    Row values{};
    if (active == T::lanes) {
      std::memcpy(&values, row + first, sizeof values);
    } else {
      for (int lane = 0; lane < T::lanes; ++lane) values[lane] = row[first + (lane < active ? lane : active - 1)];
    }
    return __builtin_convertvector(values, Vector<S>);
  }

  MC_INLINE void store(double* row, T value) const {
    const Row values = __builtin_convertvector(value.v, Row);
    if (active == T::lanes) {
      std::memcpy(row + first, &values, sizeof values);
    } else {
      std::memcpy(row + first, &values, active * sizeof(double));
    }
  }

  template <class Visit>
  MC_INLINE void for_each_block(const Rows<S>& rows, Visit visit) const {
    const S* block = rows.values.data;
    const int size = rows.block_size();
    for (std::int64_t left = rows.count; left > 0; left -= block_rows, block += size) {
      visit(block, left < block_rows ? static_cast<int>(left) : block_rows);
    }
  }

  template <class Visit>
  MC_INLINE void for_own_share(std::int64_t count, Visit visit) const {
    for (std::int64_t index = 0; index < count; ++index) visit(index);
  }

  [[nodiscard]] MC_INLINE T team_sum(T value) const { return value; }

  MC_CALL T log2_likelihood(const Job<S>& job, Chain<T>& chain, T needed) const {
    T value(0);
    Families::visit(job.mixture.family, [&]<class Family>(Family) MC_LAMBDA {
      prepare_constants<Family>(job.mixture, chain.parts, chain.constants);
      if (job.rows.interval_count > 0) value = log2_interval_likelihood(job, *this, chain);
      value += cheapest_log2_likelihood<Family>(job, *this, chain.constants, needed - value);
    });
    return value;
  }
};

}  // namespace MANYCHAIN_ISA
}  // namespace manychain::kernels
