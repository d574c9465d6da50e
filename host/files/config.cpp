// Reads options from a TOML file.
#include <fmt/core.h>
#include <toml++/toml.h>

#include "host/files/file.hpp"
#include "host/files/settings.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

std::string text_of(std::string_view key, const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw InputError(fmt::format("{}: give a string, a number, true or false; the file has no [sections]", key));
}

Texts texts_of(std::string_view key, const toml::node& node) {
  if (!node.is_array()) return {text_of(key, node)};
  Texts texts;
  for (const toml::node& element : *node.as_array()) texts.push_back(text_of(key, element));
  return texts;
}

InputError at_line(const std::string& path, const toml::source_region& source, std::string_view reason) {
  return InputError(fmt::format("{}, line {}: {}", path, source.begin.line, reason));
}

}  // namespace

void read_config(const std::string& path, const Settings& settings) {
  toml::table table;
  try {
    table = toml::parse(read_small_file(path));
  } catch (const toml::parse_error& error) {
    throw at_line(path, error.source(), error.description());
  }
  for (const auto& [key, node] : table) {
    try {
      // The later of two spellings would silently replace the other.
      if (table.contains(std::string(key.str()) + 's')) throw InputError(fmt::format("{} is given twice", key.str()));
      assign(settings, key.str(), texts_of(key.str(), node));
    } catch (const InputError& error) {
      throw at_line(path, key.source(), error.what());
    }
  }
}

}  // namespace manychain
