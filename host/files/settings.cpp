// Turns text into the values of options.
#include "host/files/settings.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "manychain/error.hpp"

namespace manychain {
namespace {

template <class T>
bool read_all(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

template <class T>
void parse_whole(std::string_view text, T& value) {
  if (read_all(text, value)) return;
  double number = 0;
  if (!read_all(text, number) || number != std::floor(number)) {
    throw InputError(fmt::format("'{}' is not a whole number", text));
  }
  // Past 2^53 a double no longer holds the number that was typed.
  if (std::abs(number) > 0x1p53 || !std::in_range<T>(static_cast<std::int64_t>(number))) {
    throw InputError(fmt::format("{} is out of range", text));
  }
  value = static_cast<T>(number);
}

std::string with_underscores(std::string_view name) {
  std::string key(name);
  std::replace(key.begin(), key.end(), '-', '_');
  return key;
}

const Setting& find_setting(const Settings& settings, std::string_view key) {
  const std::string wanted = with_underscores(key.substr(std::min(key.size(), key.find_first_not_of('-'))));
  std::string known;
  for (const Setting& setting : settings) {
    const std::string name = with_underscores(setting.name);
    if (wanted == name || (setting.repeats && wanted == name + 's')) return setting;
    known += (known.empty() ? "" : ", ") + name;
  }
  throw InputError("there is no such option; the options are " + known);
}

}  // namespace

Settings operator+(Settings first, const Settings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void parse(std::string_view text, bool& value) { value = find_word("false|true", text) == 1; }
void parse(std::string_view text, int& value) { parse_whole(text, value); }
void parse(std::string_view text, std::int64_t& value) { parse_whole(text, value); }
void parse(std::string_view text, std::uint64_t& value) { parse_whole(text, value); }
void parse(std::string_view text, std::string& value) { value = text; }

void parse(std::string_view text, double& value) {
  if (!read_all(text, value) || !std::isfinite(value)) throw InputError(fmt::format("'{}' is not a number", text));
}

std::string_view word_at(std::string_view words, int place) {
  for (; place > 0; --place) {
    const std::size_t bar = words.find('|');
    if (bar == std::string_view::npos) return {};
    words.remove_prefix(bar + 1);
  }
  return words.substr(0, words.find('|'));
}

int find_word(std::string_view words, std::string_view text) {
  for (int place = 0; !word_at(words, place).empty(); ++place) {
    if (word_at(words, place) == text) return place;
  }
  throw InputError(fmt::format("'{}' is not one of {}", text, words));
}

void assign(const Settings& settings, std::string_view key, const Texts& texts) {
  try {
    const Setting& setting = find_setting(settings, key);
    if (!setting.repeats && texts.size() != 1) throw InputError("give one value, not a list");
    setting.read(texts);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", key, error.what()));
  }
}

void write_settings(JsonWriter& json, const Settings& settings) {
  json.object([&] {
    for (const Setting& setting : settings) setting.write(json.key(with_underscores(setting.name)));
  });
}

void read_settings(const JsonView& object, const Settings& settings) {
  for (const auto& [key, value] : object.members()) {
    if (const Texts texts = value.texts(); !texts.empty()) assign(settings, key, texts);
  }
}

}  // namespace manychain
