// Matches a request to a table's columns.
#include "host/table/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace manychain::tables {
namespace {

using Indices = std::vector<std::size_t>;

std::pair<std::string, FilterValue> parse_where(const std::string& where) {
  const std::size_t equals = where.find('=');
  const std::string_view name = trim(std::string_view(where).substr(0, equals));
  if (equals == std::string::npos || name.empty()) {
    throw InputError(fmt::format("--where takes NAME=VALUE, such as 'site=north', not {}", quote(where)));
  }
  FilterValue value{std::string(trim(std::string_view(where).substr(equals + 1))), std::nullopt};
  for (const char mark : {'.', ','}) {
    // Beyond 2^53 different identifiers share one double, so they compare as text.
    const auto number = parse_cell(value.text, mark);
    if (number && std::abs(*number) < 0x1p53) value.number = number;
  }
  return {std::string(name), std::move(value)};
}

template <class Test>
Indices columns_where(const Layout& layout, const Test& test) {
  Indices columns;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    if (test(column)) columns.push_back(column);
  }
  return columns;
}

std::string list_columns(const Layout& layout, const Indices& columns) {
  std::vector<std::string> labels;
  for (const std::size_t column : columns) labels.push_back(layout.label(column));
  return list_of(labels);
}

std::string describe_columns(const Layout& layout) {
  const std::string list = list_columns(layout, columns_where(layout, [](std::size_t) { return true; }));
  return (layout.has_header ? "its columns are " : "it has no header, so its columns are ") + list;
}

std::size_t find_column(const Layout& layout, const std::string& name, const std::string& source) {
  Indices found = columns_where(layout, [&](std::size_t column) { return layout.label(column) == name; });
  if (found.empty()) {
    const std::string folded = fold_name(name);
    found = columns_where(layout, [&](std::size_t column) { return fold_name(layout.label(column)) == folded; });
  }
  if (found.size() == 1) return found[0];
  if (found.size() > 1) {
    throw InputError(fmt::format("{}: columns {} and {} both answer to {}; rename one of them", source, found[0] + 1,
                                 found[1] + 1, quote(name)));
  }
  if (name == "1" && layout.names.size() == 1) return 0;  // A title above one column reads as its name.
  throw InputError(fmt::format("{} has no column {}; {}", source, quote(name), describe_columns(layout)));
}

/// Generous, so that bad cells are reported and do not pass the choice to another column.
bool holds_numbers(const Layout& layout, std::size_t column) {
  const std::size_t numbers = count_in_column(layout.rows, column, Kind::number);
  return numbers > 0 && 4 * numbers >= count_in_column(layout.rows, column, Kind::text);
}

std::size_t only_numeric(const Layout& layout, const std::vector<bool>& has_role, const std::string& source) {
  const auto is_free = [&](std::size_t column) { return !has_role[column] && !(column == 0 && layout.has_row_names); };
  const Indices free = columns_where(layout, is_free);
  if (free.size() == 1) return free[0];
  if (free.empty()) {
    throw InputError(
        fmt::format("{} has no column left for the values; {}. An option such as --trials or --counts "
                    "names a column, so a constant needs a column of its own",
                    source, describe_columns(layout)));
  }
  const Indices numeric =
      columns_where(layout, [&](std::size_t column) { return is_free(column) && holds_numbers(layout, column); });
  if (numeric.size() == 1) return numeric[0];
  if (numeric.empty()) {
    throw InputError(
        fmt::format("{} has no numeric column to use; {}; choose one with --column", source, describe_columns(layout)));
  }
  throw InputError(fmt::format("{} has several numeric columns{}: {}; choose with --column NAME", source,
                               layout.has_header ? "" : " and no header", list_columns(layout, numeric)));
}

void add_filter(Plan& plan, std::size_t column, FilterValue value) {
  for (Filter& filter : plan.filters) {
    if (filter.index == column) return filter.values.push_back(std::move(value));
  }
  plan.filters.push_back({column, {std::move(value)}});
}

}  // namespace

std::string list_of(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 20);
  std::string list;
  for (std::size_t index = 0; index < shown; ++index) {
    if (index > 0) list += index + 1 == names.size() ? " and " : ", ";
    list += quote(names[index]);
  }
  return shown == names.size() ? list : fmt::format("{} and {} more", list, names.size() - shown);
}

std::vector<std::string> wanted_names(const TableRequest& request) {
  if (request.decimal != "auto" && request.decimal != "point" && request.decimal != "comma") {
    throw InputError(fmt::format("--decimal is auto, point or comma, not {}", quote(request.decimal)));
  }
  if (request.header != "auto" && request.header != "yes" && request.header != "no") {
    throw InputError(fmt::format("--header is auto, yes or no, not {}", quote(request.header)));
  }
  std::vector<std::string> names = request.columns;
  for (const RoleRequest& role : request.roles) names.push_back(role.name);
  names.insert(names.end(), request.groups.begin(), request.groups.end());
  for (const std::string& where : request.where) names.push_back(parse_where(where).first);
  return names;
}

Plan make_plan(Layout found, const TableRequest& request, const std::string& source) {
  Plan plan;
  plan.layout = std::move(found);
  plan.keep_rows = request.keep_rows;
  const Layout& layout = plan.layout;
  std::vector<bool> used(layout.names.size());
  const auto use = [&](const std::string& name) {
    const std::size_t column = find_column(layout, name, source);
    used[column] = true;
    return column;
  };
  const auto add_values = [&](std::size_t column) {
    used[column] = true;
    plan.numbers.push_back({column, request.allow_infinite});
  };

  std::vector<NumberColumn> roles;
  for (const RoleRequest& role : request.roles) roles.push_back({use(role.name), role.allow_infinite});
  for (const std::string& name : request.columns) {
    const bool lone = request.lone_column && !layout.has_header && used.size() == 1;
    const std::size_t column = lone ? 0 : find_column(layout, name, source);
    if (used[column]) {
      throw InputError(fmt::format("{}: column {} is named twice; a column of values can have no second use", source,
                                   quote(layout.label(column))));
    }
    add_values(column);
  }
  for (const std::string& name : request.groups) plan.groups.push_back(use(name));
  for (const std::string& where : request.where) {
    auto [name, value] = parse_where(where);
    add_filter(plan, use(name), std::move(value));
  }
  if (request.columns.empty() && request.unnamed == Unnamed::only_numeric) {
    add_values(only_numeric(layout, used, source));
  } else if (request.columns.empty() && request.unnamed == Unnamed::all) {
    for (std::size_t column = layout.has_row_names ? 1 : 0; column < used.size(); ++column) add_values(column);
  }
  plan.numbers.insert(plan.numbers.end(), roles.begin(), roles.end());

  // Between spaces an empty cell leaves no trace, so a short row could lack any of its cells.
  plan.least_width = used.size();
  while (layout.delimiter != ' ' && plan.least_width > 1 && !used[plan.least_width - 1] &&
         !holds_numbers(layout, plan.least_width - 1)) {
    --plan.least_width;
  }
  plan.decimal = request.decimal == "auto" ? find_decimal(plan) : request.decimal == "comma" ? ',' : '.';
  return plan;
}

}  // namespace manychain::tables
