// A vector for large arrays of numbers that are about to be overwritten.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace manychain {
namespace detail {

/// Asks for huge pages when the block is large: page faults otherwise cost as much as sampling.
void* allocate(std::size_t bytes);
void release(void* block) noexcept;

template <class T>
struct BufferAllocator {
  using value_type = T;
  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) noexcept { release(block); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  template <class U, class Value>
  void construct(U* place, Value&& value) {
    ::new (static_cast<void*>(place)) U(std::forward<Value>(value));
  }
  bool operator==(const BufferAllocator&) const = default;
};

}  // namespace detail

/// A std::vector, aligned to 64 bytes, whose `resize(n)` leaves new elements unset.
template <class T>
using Buffer = std::vector<T, detail::BufferAllocator<T>>;

}  // namespace manychain
