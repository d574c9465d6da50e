// Writes JSON as a stream, and reads it through a view that keeps the parser's header out of other files.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace manychain {

/// Appends compact JSON to a string, with no tree in between: a batch writes thousands of objects a second.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  /// `members()` writes what lies between the braces.
  template <std::invocable Members>
  void object(const Members& members) {
    open('{');
    members();
    close('}');
  }
  template <std::invocable Elements>
  void array(const Elements& elements) {
    open('[');
    elements();
    close(']');
  }
  JsonWriter& key(std::string_view name);
  template <class T>
  void member(std::string_view name, const T& item) {
    key(name).value(item);
  }

  void null() { literal("null"); }
  void value(double number);          ///< The shortest digits that read back; `null` if not finite.
  void value(std::string_view text);  ///< Bytes that are not UTF-8 become U+FFFD.
  template <std::integral T>
  void value(T number) {
    if constexpr (std::same_as<T, bool>) {
      literal(number ? "true" : "false");
    } else {
      literal(std::to_string(number));
    }
  }
  template <class T>
  void value(const std::optional<T>& item) {
    item ? value(*item) : null();
  }
  template <class T>
  void value(const std::vector<T>& items) {
    array([&] {
      for (const T& item : items) value(item);
    });
  }

 private:
  void literal(std::string_view text);
  void open(char bracket);
  void close(char bracket);

  std::string& out_;
  bool needs_comma_ = false;
};

/// The same JSON with one member to a line, for files that people open.
std::string indent_json(std::string_view text);

/// A value in a parsed document. Bad syntax, a missing key or a wrong type throws `InputError`.
class JsonView {
 public:
  explicit JsonView(std::string_view text);

  [[nodiscard]] bool has(std::string_view key) const;  ///< False too where the member is `null`.
  [[nodiscard]] JsonView operator[](std::string_view key) const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonView>> members() const;  ///< In the document's order.
  [[nodiscard]] std::vector<JsonView> elements() const;

  /// As it would be typed on a command line: a string's characters, one text for each element, nothing for `null`.
  [[nodiscard]] std::vector<std::string> texts() const;

  /// For bool, int, int64_t, uint64_t, double (where `null` is NaN) and string.
  template <class T>
  [[nodiscard]] T as() const;

 private:
  explicit JsonView(std::shared_ptr<const void> node) : node_(std::move(node)) {}

  std::shared_ptr<const void> node_;  // Points at the value and owns the document.
};

}  // namespace manychain
