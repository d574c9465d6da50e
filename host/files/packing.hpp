// Results as bytes, for the journal and for other ranks. A struct lists its members in a function `packed`.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace manychain {

/// Walks values, and hands each run of plain bytes to `Side::copy`.
template <class Side>
struct Packing {
  template <class... Values>
  void operator()(Values&... values) {
    (walk(values), ...);
  }

  template <class T>
  void walk(T& value) {
    auto& side = static_cast<Side&>(*this);
    if constexpr (std::is_trivially_copyable_v<T>) {
      side.copy(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::uint64_t size = value.size();
      walk(size);
      side.expect(size);
      value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        if (size > 0) side.copy(value.data(), size * sizeof value[0]);
      } else {
        for (auto& element : value) walk(element);
      }
    } else {
      packed(side, value);
    }
  }
};

struct Packer : Packing<Packer> {
  std::string bytes;

  void expect(std::size_t /*count*/) const {}
  void copy(const void* from, std::size_t count) { bytes.append(static_cast<const char*>(from), count); }
};

struct Unpacker : Packing<Unpacker> {
  std::string_view bytes;

  void expect(std::size_t count) const {
    if (count > bytes.size()) throw std::runtime_error("a saved or received result is cut short");
  }
  void copy(void* to, std::size_t count) {
    expect(count);
    std::memcpy(to, bytes.data(), count);
    bytes.remove_prefix(count);
  }
};

template <class T>
std::string pack(T value) {
  Packer packer;
  packer(value);
  return std::move(packer.bytes);
}

template <class T>
T unpack(std::string_view bytes) {
  T value;
  Unpacker{{}, bytes}(value);
  return value;
}

}  // namespace manychain
