// Named options bound to variables. One list of them serves the command line, TOML files and run.json.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/files/json.hpp"

namespace manychain {

using Texts = std::vector<std::string>;

/// An option and the variable that it sets, which must outlive it.
struct Setting {
  std::string name;         ///< As typed, less the dashes: "burn-in", "k".
  std::string placeholder;  ///< Stands for the value in the help. A flag has none, and reads "true" or "false".
  std::string help;
  bool repeats = false;
  std::function<void(const Texts&)> read;  ///< Replaces the variable. Given exactly one text, unless it repeats.
  std::function<void(JsonWriter&)> write;
};

using Settings = std::vector<Setting>;

Settings operator+(Settings first, const Settings& second);

/// Each throws an `InputError` that says what was expected. A whole number may be typed as 1e6.
void parse(std::string_view text, bool& value);
void parse(std::string_view text, int& value);
void parse(std::string_view text, std::int64_t& value);
void parse(std::string_view text, std::uint64_t& value);
void parse(std::string_view text, double& value);
void parse(std::string_view text, std::string& value);
template <class T>
void parse(std::string_view text, std::optional<T>& value) {
  parse(text, value.emplace());
}

/// An option of any type that `parse` reads. A vector makes it repeatable.
template <class T>
Setting setting(std::string_view name, std::string_view placeholder, std::string_view help, T& variable) {
  constexpr bool repeats = requires { variable.emplace_back(); };
  const auto read = [&variable](const Texts& texts) {
    if constexpr (repeats) {
      variable.clear();
      for (const std::string& text : texts) parse(text, variable.emplace_back());
    } else {
      parse(texts.front(), variable);
    }
  };
  const auto write = [&variable](JsonWriter& json) { json.value(variable); };
  return {std::string(name), std::string(placeholder), std::string(help), repeats, read, write};
}

inline Setting flag(std::string_view name, std::string_view help, bool& variable) {
  return setting(name, "", help, variable);
}

/// The place of `text` among `words`, which read "auto|off".
int find_word(std::string_view words, std::string_view text);
std::string_view word_at(std::string_view words, int place);

/// An option for an enumeration, with `words` in the order of its values.
template <class Enum>
Setting choice(std::string_view name, const char* words, std::string_view help, Enum& variable) {
  const auto read = [words, &variable](const Texts& texts) { variable = Enum{find_word(words, texts.front())}; };
  const auto write = [words, &variable](JsonWriter& json) { json.value(word_at(words, static_cast<int>(variable))); };
  return {std::string(name), words, std::string(help), false, read, write};
}

/// Sets the option that `key` names; the message of an `InputError` opens with the key. Underscores may stand for
/// hyphens, and an option that repeats may be named in the plural ("priors").
void assign(const Settings& settings, std::string_view key, const Texts& texts);

/// Sets options from a TOML file of keys and values.
void read_config(const std::string& path, const Settings& settings);

/// One object, with underscores in its keys.
void write_settings(JsonWriter& json, const Settings& settings);
void read_settings(const JsonView& object, const Settings& settings);

}  // namespace manychain
