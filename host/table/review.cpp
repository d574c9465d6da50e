// Looks over a table that has been read, for signs that it does not hold what the user meant.
#include "host/table/review.hpp"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

namespace manychain::tables {
namespace {

bool ends_in_its_sum(const std::vector<double>& values) {
  double sum = 0;
  for (std::size_t row = 0; row + 1 < values.size(); ++row) sum += std::isnan(values[row]) ? 0 : values[row];
  return values.size() > 2 && std::abs(values.back() - sum) < 0.01 * std::abs(sum);  // The cells may be rounded.
}

/// A spreadsheet's total would be fitted as one far outlier.
void refuse_total(const Sighting& totals, const Table& table) {
  if (totals.count != 1 || totals.first_line != table.lines.line(table.row_count - 1)) return;
  for (const Column& column : table.columns) {
    if (!ends_in_its_sum(column.values)) continue;
    throw to_error(table.source,
                   {totals.first_line, "this is the total of the rows above it; delete the line, or start it with #",
                    column.name});
  }
}

/// Such as Male and male, or "north." and "north".
void note_near_twins(const TextColumn& column, Table& table) {
  std::unordered_map<std::string, std::string_view> seen;
  for (const std::string& level : column.levels) {
    if (kind_of(level) == Kind::number) continue;
    std::string folded = fold_name(level);
    while (folded.ends_with('_')) folded.pop_back();
    const auto [twin, added] = seen.try_emplace(std::move(folded), level);
    if (added) continue;
    table.notices.push_back(
        fmt::format("{}, column {}: {} and {} are different groups; if they are one, spell them alike", table.source,
                    quote(column.name), quote(twin->second), quote(level)));
    return;
  }
}

}  // namespace

void review(const Layout& layout, const Doubts& doubts, Table& table) {
  refuse_total(doubts[total_row], table);
  for (const std::string& notice : layout.notices) table.notices.push_back(table.source + ": " + notice);
  constexpr std::array<const char*, doubt_kinds> remarks = {
      "skipped as a comment, though it has the cells of a row; to keep it, put quotes around its first cell",
      "left out, though it differs from --where only in letter case",
      "read as data, though it looks like a total; to leave it out, start it with #"};
  for (std::size_t doubt = 0; doubt < doubt_kinds; ++doubt) {
    const auto [count, line] = doubts[doubt];
    if (count == 0) continue;
    const std::string others = count > 1 ? fmt::format(" and {} more", count - 1) : "";
    table.notices.push_back(fmt::format("{}, line {}{}: {}", table.source, line, others, remarks[doubt]));
  }
  for (const TextColumn& column : table.groups) note_near_twins(column, table);
}

}  // namespace manychain::tables
