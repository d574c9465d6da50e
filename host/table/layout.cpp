// Finds a table's header among titles and data, and names its columns.
#include "host/table/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/table/records.hpp"

namespace manychain::tables {
namespace {

using Rows = std::span<const SampleRow>;

/// Such as 1.5x or <0.2: a damaged number sooner than a name.
bool starts_like_number(std::string_view text) {
  const std::size_t start = text.find_first_not_of("+-.<>=~$ ");
  return start != std::string_view::npos && text[start] >= '0' && text[start] <= '9';
}

/// One number in a numeric column makes a row of data, so that a bad cell beside it is reported, not taken as a name.
bool is_data(const Sample& sample, const SampleRow& row) {
  if (sample.numeric.empty() || row.cells.size() <= sample.numeric.back()) return false;
  return sample.count(row, Kind::number) > 0 ||
         std::all_of(sample.numeric.begin(), sample.numeric.end(), [&](std::size_t column) {
           return row.cells[column].kind != Kind::text || starts_like_number(row.cells[column].text);
         });
}

std::size_t first_data_row(const Sample& sample) {
  if (sample.numeric.empty()) return 1;
  std::size_t first = sample.first_numbers;
  while (first > 0 && is_data(sample, sample.rows[first - 1])) --first;
  return first;
}

/// The columns that the rows fill, stray rows of another width aside.
std::size_t filled_width(const Sample& sample, Rows rows) {
  std::size_t width = 0;
  for (const SampleRow& row : rows) {
    if (row.cells.size() == sample.width) width = std::max(width, row.filled_width());
  }
  return width;
}

/// Row names are all different and, where they are bare numbers, whole and rising.
bool starts_with_row_names(Rows rows) {
  std::set<std::string_view> seen;
  std::optional<std::size_t> previous;
  for (const SampleRow& row : rows) {
    const SampleCell& cell = row.cells[0];
    if (!seen.insert(cell.text).second) return false;
    if (cell.kind != Kind::number || row.written.starts_with('"')) continue;
    const auto number = whole_number(cell.text);
    if (number <= previous) return false;
    previous = number;
  }
  return true;
}

/// R's write.table gives the column of row names no cell in the header.
bool is_short_header(const Sample& sample, const SampleRow& header, Rows rows) {
  if (header.cells.size() + 1 != sample.width || header.filled_width() + 1 != filled_width(sample, rows)) return false;
  // An unquoted decimal comma in the last column also makes each row one cell too long.
  const auto ends_in_digits = [](const SampleRow& row) {
    return !row.written.starts_with('"') && whole_number(row.cells.back().text);
  };
  return starts_with_row_names(rows) &&
         !(sample.delimiter == ',' && std::all_of(rows.begin(), rows.end(), ends_in_digits));
}

/// A title fills fewer cells than a header does.
bool could_be_header(const Sample& sample, const SampleRow& row, Rows rows) {
  if (sample.delimiter == ' ' && row.cells.size() > sample.width) return false;
  const auto named = static_cast<std::size_t>(
      std::count_if(row.cells.begin(), row.cells.end(), [](const SampleCell& cell) { return !cell.text.empty(); }));
  const std::size_t row_names = row.cells[0].text.empty() ? 1 : 0;
  return 2 * (named + row_names) > filled_width(sample, rows) || is_short_header(sample, row, rows);
}

/// pandas numbers the columns that have no names from 0.
bool counts_from_zero(std::span<const SampleCell> cells) {
  std::size_t count = 0;
  return std::all_of(cells.begin(), cells.end(),
                     [&](const SampleCell& cell) { return cell.text == std::to_string(count++); });
}

std::optional<std::size_t> header_by_form(const Sample& sample, std::size_t first) {
  const Rows data = Rows(sample.rows).subspan(first);
  if (first == 0 && data.size() > 1 && data[0].cells[0].text.empty() &&
      counts_from_zero(std::span(data[0].cells).subspan(1)) && starts_with_row_names(data.subspan(1))) {
    return first;
  }
  std::size_t below = first;
  while (below > 0 && !could_be_header(sample, sample.rows[below - 1], data)) --below;
  if (below == 0) return std::nullopt;
  // Of two such rows on adjacent lines the upper is the header, and the lower has a bad cell. In a table of one column,
  // though, several words are a title.
  std::size_t header = below - 1;
  for (; header > 0; --header) {
    const SampleRow& upper = sample.rows[header - 1];
    const bool title = upper.cells.size() < sample.rows[header].cells.size() ||
                       (sample.width == 1 && upper.cells[0].text.find(' ') != std::string::npos);
    if (title || upper.line + 1 != sample.rows[header].line || !could_be_header(sample, upper, data)) break;
  }
  return header;
}

std::size_t names_held(const SampleRow& row, const std::set<std::string>& folded) {
  if (folded.empty()) return 0;
  return static_cast<std::size_t>(std::count_if(row.cells.begin(), row.cells.end(), [&](const SampleCell& cell) {
    return folded.contains(fold_name(cell.text));
  }));
}

/// The row that holds the most of the names asked for: above the data, or else near their top.
std::optional<std::size_t> header_by_names(const Sample& sample, std::size_t first,
                                           const std::set<std::string>& folded) {
  std::optional<std::size_t> header;
  std::size_t most = 1;
  for (std::size_t row = 0; row < first; ++row) {
    const std::size_t held = names_held(sample.rows[row], folded);
    if (held < most) continue;
    most = held;
    header = row;
  }
  if (header) return header;
  // Names can be numbers, such as years, and notes above a header can look like data.
  constexpr std::size_t most_notes = 50;
  const bool headless = !header_by_form(sample, first);
  for (std::size_t row = first; row < std::min(sample.rows.size(), first + most_notes); ++row) {
    const bool eligible = sample.count(sample.rows[row], Kind::number) == 0 || (row == first && headless);
    if (eligible && names_held(sample.rows[row], folded) > 0) return row;
  }
  return std::nullopt;
}

/// NumPy's savetxt writes the header as a comment.
std::optional<SampleRow> commented_header(const Sample& sample, const std::set<std::string>& folded) {
  const std::string_view comment = trim(sample.last_comment);
  if (!comment.starts_with('#')) return std::nullopt;
  const std::string line = std::string(trim(comment.substr(1))) + '\n';
  Sample parsed = take_sample(line, sample.delimiter);
  if (parsed.width != sample.width || names_held(parsed.rows[0], folded) == 0) return std::nullopt;
  return SampleRow{sample.rows[0].line - 1, {}, std::move(parsed.rows[0].cells)};
}

void take_names(const Sample& sample, const SampleRow& header, Rows rows, Layout& layout) {
  layout.has_header = true;
  if (is_short_header(sample, header, rows)) layout.names.emplace_back();
  for (const SampleCell& cell : header.cells) {
    if (!is_utf8(cell.text)) throw Fault{header.line, not_utf8(cell.text)};
    layout.names.push_back(cell.text);
  }
  const std::size_t filled = filled_width(sample, rows);
  while (layout.names.size() > filled && layout.names.back().empty()) layout.names.pop_back();
  const auto spellings = {"", "Unnamed: 0", "rownames", "row.names", "...1"};
  layout.has_row_names = layout.names.size() > 1 && std::any_of(spellings.begin(), spellings.end(), [&](auto spelling) {
                           return equal_in_any_case(layout.names[0], spelling);
                         });
}

std::optional<std::size_t> find_header(const Sample& sample, std::size_t first, const std::string& choice,
                                       const std::set<std::string>& folded) {
  if (choice == "no") return std::nullopt;
  if (const auto header = header_by_names(sample, first, folded)) return header;
  if (const auto header = header_by_form(sample, first)) return header;
  return choice == "yes" ? std::optional(std::min(first, sample.rows.size() - 1)) : std::nullopt;
}

}  // namespace

Layout find_layout(std::string_view head, const TableRequest& request, const std::vector<std::string>& wanted) {
  Sample sample = split_head(head, request, wanted);
  if (sample.fault) throw Fault(*sample.fault);
  Layout layout;
  layout.delimiter = sample.delimiter;
  if (sample.rows.empty()) return layout;

  std::set<std::string> folded;
  for (const std::string& name : wanted) {
    const auto number = whole_number(name);
    if (!number || *number == 0 || *number > sample.width) folded.insert(fold_name(name));
  }
  const auto start_of = [&](const SampleRow& row) {
    return static_cast<std::size_t>(row.written.data() - head.data());
  };
  std::size_t first = request.header == "no" ? 0 : first_data_row(sample);
  const auto header = find_header(sample, first, request.header, folded);
  // With no header and no row of numbers, the rows are bad data sooner than titles.
  if (!header && (sample.numeric.empty() || first == sample.rows.size())) first = 0;
  if (const std::size_t titles = header.value_or(first); titles > 0) {
    layout.notices.push_back(fmt::format("the table starts on line {}; the text above it, from {}, was skipped",
                                         sample.rows[titles].line, quote(sample.rows[0].written)));
  }

  if (header) {
    first = *header + 1;
    if (first < sample.rows.size() && sample.numeric.size() > 1 && !is_data(sample, sample.rows[first]) &&
        sample.count(sample.rows[first], Kind::text) == sample.numeric.size()) {
      const SampleRow& units = sample.rows[first++];
      layout.notices.push_back(fmt::format("line {}, {}, was skipped as units", units.line, quote(units.written)));
    }
    take_names(sample, sample.rows[*header], Rows(sample.rows).subspan(first), layout);
    layout.data_start = start_of(sample.rows[first - 1]) + sample.rows[first - 1].written.size() + 1;
  } else {
    const Rows rows = Rows(sample.rows).subspan(first);
    layout.data_start = start_of(rows[0]);
    if (const auto comment = request.header == "auto" ? commented_header(sample, folded) : std::nullopt) {
      take_names(sample, *comment, rows, layout);
    } else {
      layout.names.resize(std::max<std::size_t>(1, filled_width(sample, rows)));
    }
    const auto fractional = [](const SampleRow& row) { return row.cells[0].text.find('.') != std::string::npos; };
    if (request.header == "auto" && rows.size() > 1 && counts_from_zero(rows[0].cells) &&
        std::all_of(rows.begin() + 1, rows.end(), fractional)) {
      layout.notices.push_back(fmt::format("line {}, {}, was read as data; if it is the header, give --header yes",
                                           rows[0].line, quote(rows[0].written)));
    }
  }
  sample.rows.erase(sample.rows.begin(), sample.rows.begin() + static_cast<std::ptrdiff_t>(first));
  layout.rows = std::move(sample.rows);
  return layout;
}

}  // namespace manychain::tables
