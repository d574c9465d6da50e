// What goes back to Python: views of the library's arrays, and parts of a result that are made only when asked for.
#pragma once

#include <nanobind/ndarray.h>

#include <memory>

#include "host/python/arguments.hpp"
#include "manychain/run.hpp"

namespace manychain::python {

/// Keeps alive whatever a view looks at.
using Owner = std::shared_ptr<const void>;

nb::capsule capsule_of(const Owner& owner);

/// A read-only NumPy array on the library's own memory.
template <class T, class Allocator>
nb::object view_of(const Owner& owner, const std::vector<T, Allocator>& values) {
  static const T nothing{};  // An array needs an address even when it is empty.
  const T* const first = values.empty() ? &nothing : values.data();
  return nb::ndarray<nb::numpy, const T>(first, {values.size()}, capsule_of(owner)).cast();
}

/// A read-only NumPy array that takes over `values`.
template <class T>
nb::object array_of(std::vector<T> values) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(values));
  return view_of(owner, *owner);
}

/// (names, values of shape (draw, name, chain), variables). A variable is (name, first, size, [(axis, labels)]).
nb::tuple view_of(const Owner& owner, const Draws& draws, bool equal_scale);

/// In the form that `data_from` takes.
nb::list view_of(const Owner& owner, const Data& data);

/// A Python function of no arguments that makes a text, without the interpreter lock.
nb::object later(std::function<std::string()> make);

/// The object whose members `write(json)` writes.
template <class Write>
std::string json_object(const Write& write) {
  std::string text;
  JsonWriter json(text);
  json.object([&] { write(json); });
  return text;
}

/// The handle that Python's `Fit` holds.
struct HeldRun {
  std::shared_ptr<const Run> run;
  DataSource source;
};

void bind_fit(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_studies(nb::module_& module);

}  // namespace manychain::python
