// The first rows of a table, split by one delimiter, from which its form is worked out.
#include "host/table/sample.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "host/table/records.hpp"

namespace manychain::tables {
namespace {

void read_rows(std::string_view head, Sample& sample) {
  constexpr std::size_t most_cells = 5 * max_columns;
  Records records(head, sample.delimiter);
  for (std::size_t cells = 0; sample.rows.size() < sample_rows && cells < most_cells && records.next();) {
    if (records.cells().empty() && sample.rows.empty()) sample.last_comment = records.written();
    SampleRow row{records.line(), records.written(), {}};
    row.cells.reserve(records.cells().size());
    for (const std::string_view cell : records.cells()) row.cells.push_back({std::string(cell), kind_of(cell)});
    if (row.filled_width() == 0) continue;
    cells += row.cells.size();
    sample.rows.push_back(std::move(row));
  }
}

std::size_t commonest_width(std::span<const SampleRow> rows) {
  std::map<std::size_t, std::size_t> tally;
  std::size_t commonest = 0;
  for (const SampleRow& row : rows) {
    if (++tally[row.cells.size()] > tally[commonest]) commonest = row.cells.size();
  }
  return commonest;
}

bool mostly_numbers(std::span<const SampleRow> rows, std::size_t column) {
  const std::size_t numbers = count_in_column(rows, column, Kind::number);
  return numbers > 0 && numbers >= count_in_column(rows, column, Kind::text);
}

/// A first line such as "Survey of 2024" can have a number in the right place. It is followed by a full row of names,
/// from which its width or a blank line sets it apart.
bool starts_numbers(const Sample& sample, std::size_t index) {
  const SampleRow& row = sample.rows[index];
  if (row.cells.size() <= sample.width / 2 || sample.count(row, Kind::number) == 0) return false;
  if (index > 0 || sample.width == 1 || sample.rows.size() == 1) return true;
  const SampleRow& next = sample.rows[index + 1];
  const bool names = next.cells.size() == sample.width && sample.count(next, Kind::text) == sample.numeric.size();
  return !names || (row.cells.size() == sample.width && row.line + 1 == next.line);
}

}  // namespace

std::size_t SampleRow::filled_width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].text.empty()) --width;
  return width;
}

std::size_t Sample::count(const SampleRow& row, Kind kind) const {
  const auto present = std::lower_bound(numeric.begin(), numeric.end(), row.cells.size());
  return static_cast<std::size_t>(
      std::count_if(numeric.begin(), present, [&](std::size_t column) { return row.cells[column].kind == kind; }));
}

Sample take_sample(std::string_view head, char delimiter) {
  Sample sample;
  sample.delimiter = delimiter;
  try {
    read_rows(head, sample);
  } catch (const Fault& fault) {
    sample.fault = fault;
  }
  sample.width = commonest_width(sample.body());
  for (std::size_t column = 0; column < sample.width; ++column) {
    if (mostly_numbers(sample.body(), column) || mostly_numbers(sample.rows, column)) sample.numeric.push_back(column);
  }
  while (sample.first_numbers < sample.rows.size() && !starts_numbers(sample, sample.first_numbers))
    ++sample.first_numbers;
  return sample;
}

std::size_t count_in_column(std::span<const SampleRow> rows, std::size_t column, Kind kind) {
  return static_cast<std::size_t>(std::count_if(rows.begin(), rows.end(), [&](const SampleRow& row) {
    return column < row.cells.size() && row.cells[column].kind == kind;
  }));
}

std::optional<std::size_t> whole_number(std::string_view text) {
  std::size_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace manychain::tables
