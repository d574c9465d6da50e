// The data, checked, standardised and put in a fixed order.
#include "host/model/observations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/support/sort.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

/// A weighted row costs about this many plain ones, since it needs its own logarithm.
constexpr double weighted_cost = 2.5;
constexpr double largest_value = 1e150;
constexpr double most_observations = 1e12;

void check_whole(double value, std::size_t row, const Column& column, std::string_view what) {
  if (value < 0 || value != std::floor(value) || value > most_observations) {
    throw CellError(row, column.name, fmt::format("{} must be a whole number from 0 to 1e12, not {}", what, value));
  }
}

void check_shape(const Data& data) {
  if (data.lower || data.upper || data.bin_upper || data.error || data.trials) {
    throw InputError("--lower, --upper, --bin-upper, --error and --trials are not supported");
  }
  if (data.columns.empty()) throw InputError("the data have no column to fit");
  if (data.columns.size() > most_columns) {
    throw InputError(fmt::format("{} columns are too many: the limit is {}", data.columns.size(), most_columns));
  }
  const auto check_length = [&first = data.columns[0]](const Column& column) {
    if (column.values.size() == first.values.size()) return;
    throw InputError(fmt::format("column '{}' has {} rows, but '{}' has {}", column.name, column.values.size(),
                                 first.name, first.values.size()));
  };
  std::ranges::for_each(data.columns, check_length);
  if (data.counts) check_length(*data.counts);
}

/// The rows that have every value and a count above 0, in the data's own units.
Points complete_rows(const Data& data, Observations& observations) {
  const Family& family = *observations.family;
  const std::size_t rows = data.columns[0].values.size();
  const std::string value_name = fmt::format("a value under --family {}", family.name);
  Points points;
  points.columns = data.columns.size();
  points.values.reserve(rows * points.columns + kernels::block_rows);
  points.values.resize(rows * points.columns);
  std::size_t kept = 0;
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const double count = data.counts ? data.counts->values[row] : 1;
    bool missing = std::isnan(count);
    if (data.counts && !missing) check_whole(count, row, *data.counts, "a count");
    for (std::size_t c = 0; c < points.columns; ++c) {
      const double value = data.columns[c].values[row];
      points.values[kept * points.columns + c] = value + 0.0;  // -0 becomes 0
      if (std::isnan(value)) {
        missing = true;
      } else if (std::abs(value) > largest_value) {
        throw CellError(row, data.columns[c].name, fmt::format("{} is not a finite number below 1e150", value));
      } else if (family.axis == Axis::counts) {
        check_whole(value, row, data.columns[c], value_name);
      }
    }
    observations.skipped += missing ? 1 : 0;
    if (missing || count == 0) continue;
    if (data.counts) points.weights.push_back(count);
    total += count;
    ++kept;
  }
  if (total > most_observations) throw InputError("the counts add up to more than the limit of 1e12 observations");
  points.values.resize(kept * points.columns);
  observations.count = static_cast<std::int64_t>(total);
  return points;
}

std::span<const double> row_of(const Points& points, std::size_t row) {
  return {points.values.data() + row * points.columns, points.columns};
}

void sort_rows(Points& points) {
  if (points.columns == 1 && points.weights.empty()) return sort_values(points.values);
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::ranges::lexicographical_compare, [&](std::size_t row) { return row_of(points, row); });
  Points sorted{points.columns, {}, {}};
  sorted.values.reserve(points.values.size());
  for (const std::size_t row : order) {
    std::ranges::copy(row_of(points, row), std::back_inserter(sorted.values));
    if (!points.weights.empty()) sorted.weights.push_back(points.weights[row]);
  }
  points = std::move(sorted);
}

Profile profile_of(const Points& sorted, std::size_t column) {
  if (sorted.columns == 1) return profile_column(sorted.values, sorted.weights);
  Points one{1, Buffer<double>(sorted.size()), sorted.weights};
  for (std::size_t row = 0; row < sorted.size(); ++row) one.values[row] = row_of(sorted, row)[column];
  sort_rows(one);
  return profile_column(one.values, one.weights);
}

/// Merges equal rows where that pays, and otherwise spells out the counts.
void settle_weights(Points& points, std::size_t distinct_in_one_column, double total) {
  const auto pays = [&](std::size_t distinct) { return weighted_cost * static_cast<double>(distinct) < total; };
  if (points.weights.empty() && !pays(distinct_in_one_column)) return;
  const auto repeats = [&](std::size_t row) {
    return row > 0 && std::ranges::equal(row_of(points, row), row_of(points, row - 1));
  };
  std::size_t distinct = 0;
  for (std::size_t row = 0; row < points.size(); ++row) distinct += repeats(row) ? 0 : 1;
  Points settled{points.columns, {}, {}};
  for (std::size_t row = 0; row < points.size(); ++row) {
    auto copies = static_cast<std::size_t>(points.weight(row));
    if (pays(distinct)) {
      copies = repeats(row) ? 0 : 1;
      if (copies == 1) settled.weights.push_back(0);
      settled.weights.back() += points.weight(row);
    }
    for (; copies > 0; --copies) std::ranges::copy(row_of(points, row), std::back_inserter(settled.values));
  }
  points = std::move(settled);
}

}  // namespace

Observations observe(const Data& data, const Options& options) {
  check_shape(data);
  if (options.rounded || options.truncate) throw InputError("--rounded and --truncate are not supported");
  Observations observations;
  observations.family = &find_family(options.family);
  Points points = complete_rows(data, observations);
  sort_rows(points);
  for (std::size_t c = 0; c < points.columns; ++c) {
    ColumnFacts column{data.columns[c].name, profile_of(points, c)};
    if (observations.family->axis == Axis::real) {
      column.centre = column.profile.scale.centre;
      if (column.profile.scale.spread > 0) column.scale = column.profile.scale.spread;
    }
    observations.columns.push_back(std::move(column));
  }
  const auto total = static_cast<double>(observations.count);
  settle_weights(points, observations.columns[0].profile.distinct, total);

  double log_jacobian = 0;
  for (std::size_t c = 0; c < points.columns; ++c) {
    const double centre = observations.columns[c].centre;
    const double scale = observations.columns[c].scale;
    log_jacobian -= total * std::log(scale);
    for (std::size_t at = c; at < points.values.size(); at += points.columns) {
      points.values[at] = (points.values[at] - centre) / scale;
    }
  }
  observations.rows = encode_rows(*observations.family, std::move(points));
  observations.rows.log_constant += log_jacobian;
  return observations;
}

}  // namespace manychain
