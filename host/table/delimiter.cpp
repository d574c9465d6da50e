// Chooses a table's delimiter, and tells commas that separate cells from commas inside numbers.
#include <fmt/core.h>

#include <algorithm>

#include "host/table/layout.hpp"
#include "host/table/records.hpp"

namespace manychain::tables {
namespace {

char named_delimiter(const std::string& name) {
  if (name == "comma" || name == ",") return ',';
  if (name == "semicolon" || name == ";") return ';';
  if (name == "tab" || name == "\t") return '\t';
  if (name == "space" || name == " ") return ' ';
  throw InputError(fmt::format("--delimiter is auto, comma, semicolon, tab or space, not {}", quote(name)));
}

/// The row above the first numbers, which is the header if there is one.
const SampleRow* row_above_numbers(const Sample& sample) {
  return sample.first_numbers == 0 ? nullptr : &sample.rows[sample.first_numbers - 1];
}

bool matches_row_above(const Sample& sample) {
  const SampleRow* above = row_above_numbers(sample);
  return above == nullptr || above->cells.size() == sample.width;
}

/// Whether the first column counts up from 0 or 1, for longer than the leading digits of measurements would.
bool rows_are_numbered(const Sample& sample) {
  const auto rows = std::span(sample.rows).subspan(sample.first_numbers);
  if (rows.size() < 5) return false;
  std::size_t next = rows[0].cells[0].text == "0" ? 0 : 1;
  return std::all_of(rows.begin(), rows.end(),
                     [&](const SampleRow& row) { return whole_number(row.cells[0].text) == next++; });
}

/// Whether each word of the line that has a comma is a number, such as 3,6 or 1,234.5.
bool commas_are_in_numbers(std::string_view line) {
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(std::min(line.size(), word.size() + 1));
    if (word.find(',') == std::string_view::npos) continue;
    if (word.starts_with(',') || word.ends_with(',') || kind_of(word) != Kind::number) return false;
  }
  return true;
}

/// Whether what follows a comma is no cell of its own: the 05 of 3,05, or the seven digits of 3,1415927.
bool splits_a_fraction(const SampleRow& row) {
  const std::string& last = row.cells.back().text;
  const bool padded = last.size() > 1 && last[0] == '0' && last[1] != '.';
  const bool long_run = std::min(last.find_first_not_of("0123456789"), last.size()) >= 7;
  return row.cells.size() == 1 || padded || long_run;
}

/// Rows such as 3,6 hold two whole numbers or one with a decimal comma.
bool commas_separate(const Sample& sample, const TableRequest& request, const std::vector<std::string>& wanted) {
  const auto body = sample.body();
  const auto outside =
      std::count_if(body.begin(), body.end(), [](const SampleRow& row) { return !commas_are_in_numbers(row.written); });
  const SampleRow* above = row_above_numbers(sample);
  if (10 * static_cast<std::size_t>(outside) > body.size() || sample.numeric.empty()) return true;
  if (request.decimal == "comma") return false;
  if (above != nullptr && above->cells.size() == sample.width) return true;

  const auto rows = std::span(sample.rows).subspan(std::min(sample.first_numbers, sample.rows.size() - 1));
  const auto names_a_later_column = [](const std::string& name) { return whole_number(name) > 1U; };
  const bool spaced = trim(rows[0].written).find_first_of(" \t") != std::string_view::npos;
  if (!spaced && std::any_of(wanted.begin(), wanted.end(), names_a_later_column)) return true;
  if (!rows_are_numbered(sample) && (above != nullptr || std::any_of(rows.begin(), rows.end(), splits_a_fraction))) {
    return false;
  }
  throw Fault{rows[0].line,
              fmt::format("the comma in {} can be read in more than one way; if it separates columns, give --delimiter "
                          "comma; if it is a decimal comma, give --decimal comma; if it is a thousands separator, "
                          "save the numbers without it",
                          quote(rows[0].written))};
}

/// Under a single name, rows such as 1 234 hold one number each.
bool spaces_separate(const Sample& sample) {
  const SampleRow* above = row_above_numbers(sample);
  const auto body = sample.body();
  return above == nullptr || above->cells.size() > 1 || rows_are_numbered(sample) ||
         std::any_of(body.begin(), body.end(),
                     [](const SampleRow& row) { return kind_of(trim(row.written)) == Kind::text; });
}

}  // namespace

Sample split_head(std::string_view head, const TableRequest& request, const std::vector<std::string>& wanted) {
  if (request.delimiter != "auto") return take_sample(head, named_delimiter(request.delimiter));

  // The rarer a character is in text and numbers, the sooner it is tried. The first that gives a numeric column under a
  // header of the same width wins; failing that, the first that gives a numeric column, or any columns.
  std::optional<Sample> best;
  for (const char delimiter : {'\t', ';', ',', ' '}) {
    if (head.find(delimiter) == std::string_view::npos) continue;
    Sample sample = take_sample(head, delimiter);
    const bool improves = !best || (!sample.numeric.empty() && (best->numeric.empty() || matches_row_above(sample)));
    if (sample.width < 2 || !improves) continue;
    if (delimiter == ',' && !commas_separate(sample, request, wanted)) continue;
    if (delimiter == ' ' && !spaces_separate(sample)) continue;
    if (!sample.numeric.empty() && matches_row_above(sample)) return sample;
    best = std::move(sample);
  }
  return best ? std::move(*best) : take_sample(head, no_delimiter);
}

}  // namespace manychain::tables
