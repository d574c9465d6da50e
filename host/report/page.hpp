// The frame of every report: a verdict and facts in plain HTML, then figures that a script draws from JSON.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/files/fit_text.hpp"
#include "host/files/json.hpp"

namespace manychain {

struct Page {
  std::string_view kind;  ///< The command, which also names the script that draws the figures.
  std::string title;
  bool good = true;
  std::string verdict;
  std::vector<Problem> problems = {};
  std::vector<Fact> facts = {};  ///< One with no text is left out.
  std::string_view command_line;
};

/// With the fit's verdict, data, model and priors.
Page page_of(std::string_view kind, std::string title, const Fit& fit, std::string_view command_line);

/// Writes those of the object that the script gets.
using Members = std::function<void(JsonWriter&)>;

std::string page_html(const Page& page, const Members& members);

/// The names in a list, with "column 1" for the "1" of a table that has no header.
std::string column_names(std::vector<std::string> names, std::string_view separator = ", ");

/// The fact that lists priors, one to a line.
Fact priors_fact(const std::vector<std::string>& priors);

/// The first line of `verdict_text`.
std::string verdict_sentence(const Diagnosis& diagnosis);

/// To a thousandth of `spread` or finer, which no figure can tell from exact, so that they print in few digits.
std::vector<double> coarse(std::vector<double> values, double spread);

/// The same, with the values' own range for the spread.
std::vector<double> coarse(std::vector<double> values);

/// Up to `most` places below `count`, rising, one from each of equal stretches. The place within a stretch varies, so
/// that a period in the data does not show.
std::vector<std::size_t> spaced(std::size_t count, std::size_t most);

template <class Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t most) {
  return {items.data(), std::min(items.size(), most)};
}

/// The values at these places.
template <class Values>
std::vector<double> picked(const Values& values, const std::vector<std::size_t>& places) {
  std::vector<double> found;
  for (const std::size_t place : places) found.push_back(values[place]);
  return found;
}

/// Writes an array with an object for each item, whose members come from `members(item)`.
template <class Items, class Write>
void write_objects(JsonWriter& json, std::string_view name, const Items& items, const Write& members) {
  json.key(name).array([&] {
    for (const auto& item : items) json.object([&] { members(item); });
  });
}

}  // namespace manychain
