// Draws from a table with a row for each draw: R's posterior, ArviZ's and CmdStanPy's data frames, and CmdStan's files.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <span>

#include "host/files/read_draws.hpp"
#include "host/table/cells.hpp"
#include "host/table/sample.hpp"

namespace manychain {
namespace {

/// The value in a comment such as "#   thin = 2 (Default)", as CmdStan and RStan write them above the header.
std::optional<std::string_view> stan_setting(std::string_view preamble, std::string_view key) {
  while (!preamble.empty()) {
    const std::string_view line = preamble.substr(0, preamble.find('\n'));
    preamble.remove_prefix(std::min(preamble.size(), line.size() + 1));
    const std::size_t equals = line.find('=');
    if (!line.starts_with('#') || equals == std::string_view::npos) continue;
    if (tables::trim(line.substr(1, equals - 1)) != key) continue;
    const std::string_view value = tables::trim(line.substr(equals + 1));
    return value.substr(0, value.find(' '));
  }
  return std::nullopt;
}

void check_stan_method(const Table& table) {
  const auto method = stan_setting(table.preamble, "method");
  if (method == "optimize" || method == "variational" || method == "pathfinder" || method == "laplace") {
    throw InputError(fmt::format("{} is from Stan's method {}, which runs no chains; give the output of method sample",
                                 table.source, *method));
  }
}

/// The rows at the top of a Stan file that are saved warm-up.
std::size_t stan_warmup_rows(const Table& table) {
  const auto setting = [&](std::string_view key) { return stan_setting(table.preamble, key); };
  if (setting("save_warmup") != "1" && setting("save_warmup") != "true") return 0;
  if (setting("algorithm") == "fixed_param") return 0;
  const auto steps = tables::whole_number(setting("num_warmup").value_or(setting("warmup").value_or("")));
  const auto thin = tables::whole_number(setting("thin").value_or("1"));
  if (!steps || !thin || *thin == 0) {
    throw InputError(
        fmt::format("{} has saved warm-up, but its comments lack a valid num_warmup or thin; give the "
                    "file as Stan wrote it",
                    table.source));
  }
  const std::size_t rows = *steps / *thin + (*steps % *thin == 0 ? 0 : 1);
  if (rows >= table.row_count) {
    throw InputError(fmt::format("{} holds only warm-up; wait for the sampler to finish", table.source));
  }
  return rows;
}

/// Stan's "theta.1.2" as "theta[1,2]".
std::string with_brackets(std::string name) {
  const std::size_t dot = name.find('.');
  if (dot == std::string::npos || name.ends_with('.')) return name;
  if (name.find_first_not_of(".0123456789", dot) != std::string::npos) return name;
  std::ranges::replace(name, '.', ',');
  name[dot] = '[';
  return name + ']';
}

const Column* find_column(const Table& table, std::string_view name) {
  const auto found = std::ranges::find_if(
      table.columns, [name](const Column& column) { return tables::equal_in_any_case(column.name, name); });
  return found == table.columns.end() ? nullptr : &*found;
}

/// The columns that place a row: its chain, then those that number its draw, of which the first is used.
using Index = std::vector<const Column*>;

/// A table keeps to one convention, so beside ".chain" a column "draw" is a parameter.
Index find_index(const Table& table) {
  constexpr std::array<std::array<std::string_view, 3>, 3> conventions = {{
      {".chain", ".iteration", ".draw"},
      {"chain__", "iter__", "draw__"},
      {"chain", "draw", "iteration"},
  }};
  for (const auto& names : conventions) {
    if (find_column(table, names[0]) == nullptr) continue;
    Index index;
    for (const std::string_view name : names) {
      if (const Column* column = find_column(table, name)) index.push_back(column);
    }
    return index;
  }
  return {};
}

void check_numbered(const Table& table, const Column& column) {
  const auto bad = std::ranges::find_if(column.values, [](double value) { return !std::isfinite(value); });
  if (bad == column.values.end()) return;
  throw locate(table, CellError(static_cast<std::size_t>(bad - column.values.begin()), column.name,
                                "every row needs a number here"));
}

/// Puts the rows in order of chain and draw, and returns the number of chains.
std::size_t sort_into_chains(const Table& table, const Index& index, std::span<std::size_t> rows) {
  const bool numbered = index.size() > 1;
  check_numbered(table, *index[0]);
  if (numbered) check_numbered(table, *index[1]);
  const auto chain = [&](std::size_t row) { return index[0]->values[row]; };
  const auto place = [&](std::size_t row) {
    return std::pair(chain(row), numbered ? index[1]->values[row] : static_cast<double>(row));
  };
  if (!std::ranges::is_sorted(rows, {}, place)) std::ranges::stable_sort(rows, {}, place);
  if (const auto twin = std::ranges::adjacent_find(rows, {}, place); twin != rows.end()) {
    throw InputError(fmt::format(
        "{}, lines {} and {}: both are draw {} of chain {}; give one row for each draw, with "
        "a column for each parameter",
        table.source, table.lines.line(twin[0]), table.lines.line(twin[1]), place(*twin).second, chain(*twin)));
  }

  const auto length_from = [&](std::size_t start) {
    return static_cast<std::size_t>(std::ranges::upper_bound(rows, chain(rows[start]), {}, chain) - rows.begin()) -
           start;
  };
  const std::size_t length = length_from(0);
  for (std::size_t start = length; start < rows.size(); start += length) {
    if (length_from(start) == length) continue;
    throw InputError(fmt::format("{}: chain {} has {} draws, and chain {} has {}; cut the chains to one length",
                                 table.source, chain(rows[start]), length_from(start), chain(rows[0]), length));
  }
  return rows.size() / length;
}

/// All but the index and the sampler's own columns, whose names end in "__". Stan's log density is kept.
std::vector<const Column*> find_parameters(const Table& table, const Index& index) {
  std::vector<const Column*> parameters;
  for (const Column& column : table.columns) {
    const bool of_sampler = column.name.ends_with("__") && column.name != "lp__";
    if (!of_sampler && std::ranges::find(index, &column) == index.end()) parameters.push_back(&column);
  }
  if (parameters.empty()) throw InputError(fmt::format("{} has no column for a parameter", table.source));
  return parameters;
}

std::vector<std::string> names_of(const Table& table, const std::vector<const Column*>& parameters, bool stan_names) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Column* column : parameters) {
    names.push_back(stan_names ? with_brackets(column->name) : column->name);
    if (seen.insert(names.back()).second) continue;
    throw InputError(fmt::format("{} has two columns {}; rename one", table.source, tables::quote(names.back())));
  }
  return names;
}

void note_divergences(const Table& table, std::span<const std::size_t> rows, std::vector<std::string>& notices) {
  const Column* divergent = find_column(table, "divergent__");
  if (divergent == nullptr) return;
  const auto count = std::ranges::count(rows, 1.0, [&](std::size_t row) { return divergent->values[row]; });
  if (count == 0) return;
  notices.push_back(fmt::format("{}: {} of {} transitions diverged, which can bias the draws unseen by R-hat and ESS",
                                table.source, count, rows.size()));
}

}  // namespace

DrawsInput draws_from_table(const Table& table, bool alone) {
  const bool from_stan = stan_setting(table.preamble, "stan_version_major").has_value();
  const bool stan_names = from_stan || find_column(table, "lp__") != nullptr;
  const Index index = from_stan ? Index{} : find_index(table);
  if (index.empty() && alone && !stan_names) {
    throw InputError(
        fmt::format("{} has no column 'chain' or '.chain'; add one, or give a file for each chain", table.source));
  }
  check_stan_method(table);

  DrawsInput input{{}, table.notices};
  const std::size_t warmup = stan_warmup_rows(table);
  if (warmup > 0) input.notices.push_back(fmt::format("{}: left out {} draws of warm-up", table.source, warmup));
  std::vector<std::size_t> rows(table.row_count - warmup);
  std::iota(rows.begin(), rows.end(), warmup);
  note_divergences(table, rows, input.notices);

  const std::vector<const Column*> parameters = find_parameters(table, index);
  Draws& draws = input.draws;
  draws.names = names_of(table, parameters, stan_names);
  draws.chains = index.empty() ? 1 : sort_into_chains(table, index, rows);
  draws.draws = rows.size() / draws.chains;
  draws.values.resize(rows.size() * parameters.size());
  for (std::size_t name = 0; name < parameters.size(); ++name) {
    for (std::size_t draw = 0; draw < draws.draws; ++draw) {
      for (std::size_t chain = 0; chain < draws.chains; ++chain) {
        draws.row(draw, name)[chain] = parameters[name]->values[rows[chain * draws.draws + draw]];
      }
    }
  }
  return input;
}

}  // namespace manychain
