// JSON on nlohmann's library, which no other file includes.
#include "host/files/json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "manychain/error.hpp"

namespace manychain {
namespace {

using Json = nlohmann::ordered_json;

const Json& json_of(const std::shared_ptr<const void>& node) { return *static_cast<const Json*>(node.get()); }

template <class Action>
auto as_input(const Action& action) {
  try {
    return action();
  } catch (const Json::exception& error) {
    throw InputError(error.what());
  }
}

}  // namespace

void JsonWriter::literal(std::string_view text) {
  if (needs_comma_) out_ += ',';
  out_ += text;
  needs_comma_ = true;
}

void JsonWriter::open(char bracket) {
  literal({&bracket, 1});
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  out_ += bracket;
  needs_comma_ = true;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ':';
  needs_comma_ = false;
  return *this;
}

void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  std::array<char, 32> digits{};
  literal({digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr});
}

void JsonWriter::value(std::string_view text) {
  // Nearly every string is a key that needs no escape, and the library's serialiser allocates for each.
  const auto plain = [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::all_of(text.begin(), text.end(), plain)) {
    return literal(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  literal("\"");
  out_ += text;
  out_ += '"';
}

std::string indent_json(std::string_view text) { return Json::parse(text).dump(2); }

JsonView::JsonView(std::string_view text)
    : node_(as_input([&] { return std::make_shared<const Json>(Json::parse(text)); })) {}

bool JsonView::has(std::string_view key) const {
  const auto found = json_of(node_).find(std::string(key));
  return found != json_of(node_).end() && !found->is_null();
}

JsonView JsonView::operator[](std::string_view key) const {
  return JsonView(std::shared_ptr<const void>(node_, as_input([&] { return &json_of(node_).at(std::string(key)); })));
}

std::vector<std::pair<std::string, JsonView>> JsonView::members() const {
  std::vector<std::pair<std::string, JsonView>> found;
  for (const auto& [name, item] : *as_input([&] { return &json_of(node_).get_ref<const Json::object_t&>(); })) {
    found.emplace_back(name, JsonView(std::shared_ptr<const void>(node_, &item)));
  }
  return found;
}

std::vector<JsonView> JsonView::elements() const {
  std::vector<JsonView> found;
  for (const Json& item : *as_input([&] { return &json_of(node_).get_ref<const Json::array_t&>(); })) {
    found.push_back(JsonView(std::shared_ptr<const void>(node_, &item)));
  }
  return found;
}

std::vector<std::string> JsonView::texts() const {
  std::vector<std::string> found;
  // The library iterates over a scalar as over one element, and over null as over none.
  for (const Json& item : json_of(node_)) {
    if (item.is_structured()) throw InputError("a list or an object stands where a plain value belongs");
    found.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  return found;
}

template <class T>
T JsonView::as() const {
  const Json& json = json_of(node_);
  if constexpr (std::same_as<T, double>) {
    if (json.is_null()) return std::numeric_limits<double>::quiet_NaN();
  } else if (json.is_number_float()) {
    throw InputError("the number " + json.dump() + " is out of place");
  }
  return as_input([&] { return json.get<T>(); });
}

template bool JsonView::as() const;
template int JsonView::as() const;
template std::int64_t JsonView::as() const;
template std::uint64_t JsonView::as() const;
template double JsonView::as() const;
template std::string JsonView::as() const;

}  // namespace manychain
