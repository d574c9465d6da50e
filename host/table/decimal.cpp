// Settles whether a table's numbers have decimal points or decimal commas.
#include <fmt/core.h>

#include "host/table/plan.hpp"
#include "host/table/records.hpp"

namespace manychain::tables {
namespace {

struct Evidence {
  std::size_t points = 0;  ///< Numbers that only a decimal point explains.
  std::size_t commas = 0;
  std::size_t unmarked = 0;
  /// The first number such as 1,234 or 1.234, whose mark could separate thousands.
  std::string_view doubtful;
  std::size_t doubtful_line = 0;
  std::size_t doubtful_column = 0;
};

void gather(const Layout& layout, std::size_t column, Evidence& evidence) {
  for (const SampleRow& row : layout.rows) {
    if (column >= row.cells.size() || row.cells[column].kind != Kind::number) continue;
    const std::string& text = row.cells[column].text;
    const std::size_t last = text.find_last_of(".,");
    if (last == std::string::npos) {
      ++evidence.unmarked;
    } else if (!has_thousands_separators(text)) {
      ++(text[last] == '.' ? evidence.points : evidence.commas);
    } else if (!parse_cell(text, text[last])) {
      // 1,234.5 ends in its decimal mark, and 1,234,567 leaves the other mark for that use.
      const bool repeated = text.find(text[last]) != last;
      ++((text[last] == '.') != repeated ? evidence.points : evidence.commas);
    } else if (evidence.doubtful.empty()) {
      evidence.doubtful = text;
      evidence.doubtful_line = row.line;
      evidence.doubtful_column = column;
    }
  }
}

}  // namespace

char find_decimal(Plan& plan) {
  Layout& layout = plan.layout;
  Evidence used;
  for (const NumberColumn& column : plan.numbers) gather(layout, column.index, used);
  Evidence all = used;
  if (used.points + used.commas == 0) {
    for (std::size_t column = 0; column < layout.names.size(); ++column) gather(layout, column, all);
  }
  if (all.commas > all.points && layout.delimiter == no_delimiter) {
    layout.notices.emplace_back("read as one column with decimal commas; if there are two, give --delimiter comma");
  }
  if (all.points + all.commas > 0) return all.commas > all.points ? ',' : '.';

  // Semicolons go with the countries that write decimal commas.
  const bool semicolons = layout.delimiter == ';';
  if (used.doubtful.empty()) return semicolons ? ',' : '.';
  const char mark = used.doubtful[used.doubtful.size() - 4];
  const char* name = mark == '.' ? "point" : "comma";
  if (mark == '.' && !semicolons) return mark;
  if (semicolons && used.unmarked == 0) {
    layout.notices.push_back(
        fmt::format("the {} in {} on line {} was read as a decimal mark, not a thousands separator", name,
                    quote(used.doubtful), used.doubtful_line));
    return mark;
  }
  throw Fault{used.doubtful_line,
              fmt::format("the {0} in {1} could be a decimal mark or a thousands separator; give --decimal {0}, or "
                          "save the numbers without thousands separators",
                          name, quote(used.doubtful)),
              layout.label(used.doubtful_column)};
}

}  // namespace manychain::tables
