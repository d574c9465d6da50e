// Finds the groups, by a counting sort that data in order of group skip.
#include "host/batch/groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "manychain/error.hpp"

namespace manychain {
namespace {

constexpr std::array role_columns = {&Data::counts,    &Data::lower, &Data::upper,
                                     &Data::bin_upper, &Data::error, &Data::trials};
static_assert(sizeof(Data) == sizeof(std::vector<Column>) + role_columns.size() * sizeof(Data::counts),
              "a group must get every member of Data");

void check_lengths(const Data& data) {
  const auto check = [rows = data.rows()](const Column& column) {
    if (column.values.size() == rows) return;
    throw InputError(
        fmt::format("column '{}' has {} rows, but the values have {}", column.name, column.values.size(), rows));
  };
  std::ranges::for_each(data.columns, check);
  for (const auto role : role_columns) {
    if (data.*role) check(*(data.*role));
  }
}

void check(const std::vector<Grouping>& by, std::size_t rows) {
  if (rows > UINT32_MAX) throw InputError(fmt::format("a batch takes up to {} rows; split the data", UINT32_MAX));
  for (const Grouping& grouping : by) {
    const auto has_level = [&](std::uint32_t code) { return code < grouping.levels.size(); };
    if (grouping.codes.size() != rows || !std::ranges::all_of(grouping.codes, has_level)) {
      throw InputError(fmt::format("--by {}: each of the data's {} rows needs a level", grouping.name, rows));
    }
    if (std::ranges::count(by, grouping.name, &Grouping::name) > 1) {
      throw InputError(fmt::format("--by {} is given twice", grouping.name));
    }
  }
}

}  // namespace

void refine(std::vector<std::uint32_t>& ids, std::span<const std::uint32_t> codes) {
  std::unordered_map<std::uint64_t, std::uint32_t> numbers;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    ids[i] = numbers.try_emplace(std::uint64_t{ids[i]} << 32U | codes[i], numbers.size()).first->second;
  }
}

Groups::Groups(const Data& data, const std::vector<Grouping>& by) : data_(data), by_(by) {
  if (data.rows() == 0) throw InputError("the data have no values; name a --column, or both --lower and --upper");
  check_lengths(data);
  const std::size_t rows = data.rows();
  check(by, rows);

  // A run is a stretch of rows with one key. There are far fewer runs than rows, unless the groups are interleaved.
  std::vector<std::uint32_t> runs = {0};
  for (std::uint32_t row = 1; row < rows; ++row) {
    const auto changes = [row](const Grouping& grouping) { return grouping.codes[row] != grouping.codes[row - 1]; };
    if (std::ranges::any_of(by, changes)) runs.push_back(row);
  }
  std::vector<std::uint32_t> group_of(runs.size());
  for (const Grouping& grouping : by) {
    std::vector<std::uint32_t> codes(runs.size());
    std::ranges::transform(runs, codes.begin(), [&](std::uint32_t row) { return grouping.codes[row]; });
    refine(group_of, codes);
  }
  runs.push_back(rows);

  starts_.resize(std::ranges::max(group_of) + 2);
  for (std::size_t run = 0; run < group_of.size(); ++run) starts_[group_of[run] + 1] += runs[run + 1] - runs[run];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  if (size() == group_of.size()) return;
  order_.resize(rows);
  std::vector<std::uint32_t> next = starts_;
  for (std::size_t run = 0; run < group_of.size(); ++run) {
    for (std::uint32_t row = runs[run]; row < runs[run + 1]; ++row) order_[next[group_of[run]]++] = row;
  }
}

std::vector<std::string> Groups::key(std::size_t group) const {
  std::vector<std::string> levels;
  for (const Grouping& grouping : by_) levels.push_back(grouping.levels[grouping.codes[row(group, 0)]]);
  return levels;
}

Data Groups::data(std::size_t group) const {
  const auto slice = [&](const Column& column) {
    Column part{column.name, std::vector<double>(rows(group))};
    for (std::size_t i = 0; i < part.values.size(); ++i) part.values[i] = column.values[row(group, i)];
    return part;
  };
  Data part;
  for (const Column& column : data_.columns) part.columns.push_back(slice(column));
  for (const auto role : role_columns) {
    if (data_.*role) part.*role = slice(*(data_.*role));
  }
  return part;
}

}  // namespace manychain
