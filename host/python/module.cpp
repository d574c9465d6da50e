// The extension module manychain._core, which python/manychain wraps. Its types are written out in _core.pyi.
#include <nanobind/stl/string_view.h>

#include "host/files/option_tables.hpp"
#include "host/files/variables.hpp"
#include "host/python/results.hpp"
#include "host/table/cells.hpp"

namespace manychain::python {
namespace {

/// Text as a table's cells would be read.
nb::object parse_cells(const Texts& cells, const std::string& column) {
  std::vector<double> values;
  for (const std::string& cell : cells) {
    const std::optional<double> value = tables::parse_cell(tables::trim(cell), '.');
    if (!value) {
      throw CellError(values.size(), column,
                      tables::quote(cell) + " is not a number; correct it, or use NaN to skip the row");
    }
    values.push_back(*value);
  }
  return array_of(std::move(values));
}

nb::list describe_options() {
  Options options;
  nb::list list;
  for (const Setting& setting : settings_of(options))
    list.append(nb::make_tuple(setting.name, setting.placeholder, setting.help));
  return list;
}

nb::list describe_roles() {
  nb::list list;
  for (const Role& role : roles) list.append(nb::make_tuple(role.name, role.is_edge));
  return list;
}

}  // namespace

nb::capsule capsule_of(const Owner& owner) {
  return {new Owner(owner), [](void* held) noexcept { delete static_cast<Owner*>(held); }};
}

nb::tuple view_of(const Owner& owner, const Draws& draws, bool equal_scale) {
  nb::list variables;
  for (const DrawsVariable& variable : variables_of(draws, equal_scale)) {
    nb::list axes;
    for (const VariableAxis& axis : variable.axes) axes.append(nb::make_tuple(axis.name, axis.labels));
    variables.append(nb::make_tuple(variable.name, variable.first, variable.size, axes));
  }
  // A batch's fit may have the counts of its draws without their values.
  const std::size_t kept = draws.values.empty() ? 0 : draws.draws;
  const nb::object values = view_of(owner, draws.values).attr("reshape")(kept, draws.names.size(), draws.chains);
  return nb::make_tuple(draws.names, values, variables);
}

nb::list view_of(const Owner& owner, const Data& data) {
  nb::list columns;
  const auto add = [&](std::string_view role, const Column& column) {
    columns.append(nb::make_tuple(role, column.name, view_of(owner, column.values)));
  };
  for (const Column& column : data.columns) add("column", column);
  for (const Role& role : roles) {
    if (const auto& column = data.*role.column) add(role.name, *column);
  }
  return columns;
}

nb::object later(std::function<std::string()> make) {
  return nb::cpp_function([make = std::move(make)] { return make(); }, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace manychain::python

NB_MODULE(_core, module) {
  using namespace manychain::python;
  // A notebook or a daemon thread may hold results at exit, which is no leak.
  nb::set_leak_warnings(false);
  module.def("version", &manychain::version);
  module.def("back_ends", &manychain::back_ends);
  module.def("options", &describe_options);
  module.def("roles", &describe_roles);
  module.def("parse_cells", &parse_cells);
  bind_fit(module);
  bind_batch(module);
  bind_studies(module);
}
