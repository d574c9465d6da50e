// Lays out text.
#include "host/files/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace manychain {

std::string with_decimals(double value, int decimals) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, decimals);
}

std::string with_commas(double value) {
  std::string text = with_decimals(value, 0);
  const std::size_t first_digit = value < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > first_digit + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string to_resolution(double value, double spread) {
  if (std::isnan(value)) return "-";
  if (!std::isnormal(spread) || !std::isnormal(value)) return fmt::format("{:.15g}", value);
  const auto exponent = [](double number) { return static_cast<int>(std::floor(std::log10(std::abs(number)))); };
  const int last_place = exponent(spread) - 2;
  if (last_place >= -9 && last_place <= 3) return with_decimals(value, std::max(0, -last_place));
  return fmt::format("{:.{}e}", value, std::clamp(exponent(value) - last_place, 1, 16));
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (const std::string& item : items) text.append(&item == items.data() ? "" : separator).append(item);
  return text;
}

std::vector<std::string> split_at_commas(const std::vector<std::string>& lists) {
  const std::string text = joined(lists, ",");
  std::vector<std::string> items;
  for (std::size_t end = 0, start = 0; (start = text.find_first_not_of(", ", end)) != std::string::npos;) {
    end = text.find_first_of(", ", start);
    items.push_back(text.substr(start, end - start));
  }
  return items;
}

std::string wrapped(std::string_view text, std::size_t width, std::size_t indent) {
  std::string out;
  for (std::size_t room = width; text.size() > room; room = width - indent) {
    std::size_t space = text.rfind(' ', room);
    if (space == std::string_view::npos) space = text.find(' ');
    if (space == std::string_view::npos) break;
    out.append(text.substr(0, space)).append("\n").append(indent, ' ');
    text.remove_prefix(space + 1);
  }
  return out.append(text);
}

std::string aligned(const std::vector<TextRow>& rows) {
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string out;
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      out += i == 0 ? fmt::format("{:<{}}", row[i], widths[i]) : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

}  // namespace manychain
