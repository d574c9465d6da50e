// A recursive-descent parser for priors and values.
#include "host/model/statement.hpp"

#include <fmt/core.h>

#include <cctype>
#include <charconv>
#include <cmath>

#include "manychain/error.hpp"

namespace manychain {
namespace {

class Parser {
 public:
  Parser(std::string_view text, std::string_view option, std::string_view example)
      : text_(text), rest_(text), option_(option), example_(example) {}

  Statement statement(bool prior_allowed) {
    Statement found;
    found.name = word("a parameter's name");
    if (take('[')) {
      do {
        found.indices.push_back(take(':') ? every_index : index());
      } while (take(','));
      expect(']');
    }
    if (take('=')) {
      found.arguments.push_back(argument(0));
      return found;
    }
    if (!prior_allowed || !take('~')) fail(prior_allowed ? "'~' or '='" : "'='");
    found.distribution = word("a distribution's name");
    expect('(');
    do {
      found.arguments.push_back(argument(0));
    } while (take(','));
    expect(')');
    if (take('T')) {
      expect('[');
      if (!next_is(',')) found.lower = number();
      expect(',');
      if (!next_is(']')) found.upper = number();
      expect(']');
    }
    return found;
  }

  bool take(char symbol) {
    if (!next_is(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool ended() {
    while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_.front())) != 0) rest_.remove_prefix(1);
    return rest_.empty();
  }

  [[noreturn]] void fail(std::string_view wanted) {
    const std::string place = ended() ? "at the end" : fmt::format("at '{}'", rest_);
    throw InputError(fmt::format("{} '{}': expected {} {}. Write it like {}", option_, text_, wanted, place, example_));
  }

 private:
  bool next_is(char symbol) { return !ended() && rest_.front() == symbol; }

  void expect(char symbol) {
    if (!take(symbol)) fail(fmt::format("'{}'", symbol));
  }

  std::string word(std::string_view wanted) {
    if (ended() || std::isalpha(static_cast<unsigned char>(rest_.front())) == 0) fail(wanted);
    std::string found;
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const auto letter = static_cast<unsigned char>(rest_.front());
      if (std::isalnum(letter) == 0 && letter != '_' && letter != '-') break;
      found += static_cast<char>(letter == '-' ? '_' : std::tolower(letter));
    }
    return found;
  }

  template <class Value>
  Value read(std::string_view wanted, bool (*valid)(Value)) {
    take('+');
    ended();
    Value value{};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || !valid(value)) fail(wanted);
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  double number() {
    return read<double>("a finite number", [](double value) { return std::isfinite(value); });
  }
  int index() {
    return read<int>("an index from 0, or ':'", [](int value) { return value >= 0; });
  }

  Argument argument(int depth) {  // NOLINT(misc-no-recursion): three levels at most
    if (depth == 3 || !take('[')) return {{number()}, {}};
    Argument list = argument(depth + 1);
    int count = 1;
    for (; take(','); ++count) {
      const Argument item = argument(depth + 1);
      if (item.shape != list.shape) fail("lists of one length, up to the one that ends");
      list.numbers.insert(list.numbers.end(), item.numbers.begin(), item.numbers.end());
    }
    expect(']');
    list.shape.insert(list.shape.begin(), count);
    return list;
  }

  std::string_view text_, rest_, option_, example_;
};

template <class Item>
std::string joined(std::size_t count, std::string_view separator, Item item) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += fmt::format("{}{}", i == 0 ? "" : separator, item(i));
  return text;
}

std::string argument_text(const Argument& argument) {
  std::vector<std::string> items;
  items.reserve(argument.numbers.size());
  for (const double number : argument.numbers) items.push_back(fmt::format("{}", number));
  for (std::size_t depth = argument.shape.size(); depth-- > 0;) {
    const std::size_t length = argument.shape[depth];
    std::vector<std::string> lists;
    for (std::size_t first = 0; first < items.size(); first += length) {
      lists.push_back("[" + joined(length, ", ", [&](std::size_t i) { return items[first + i]; }) + "]");
    }
    items = std::move(lists);
  }
  return items[0];
}

}  // namespace

Statement parse_prior(std::string_view text) {
  Parser parser(text, "--prior", "'mu ~ normal(0, 10)' or 'sigma = 0.5'");
  Statement statement = parser.statement(true);
  parser.take(';');
  if (!parser.ended()) parser.fail("nothing more (give each prior its own --prior)");
  return statement;
}

std::vector<Statement> parse_values(std::string_view text, std::string_view option) {
  Parser parser(text, option, "'w=[0.4,0.6] mu=[120,200] sigma=[30,20]'");
  std::vector<Statement> statements;
  do {
    statements.push_back(parser.statement(false));
    if (!parser.take(',')) parser.take(';');
  } while (!parser.ended());
  return statements;
}

std::string to_text(const Statement& statement) {
  std::string text = statement.name;
  if (!statement.indices.empty()) {
    const auto index = [&](std::size_t i) {
      return statement.indices[i] == every_index ? ":" : std::to_string(statement.indices[i]);
    };
    text += "[" + joined(statement.indices.size(), ",", index) + "]";
  }
  const std::string arguments =
      joined(statement.arguments.size(), ", ", [&](std::size_t i) { return argument_text(statement.arguments[i]); });
  if (statement.distribution.empty()) return text + " = " + arguments;
  text += " ~ " + statement.distribution + "(" + arguments + ")";
  if (!statement.lower && !statement.upper) return text;
  const auto bound = [](std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; };
  return text + " T[" + bound(statement.lower) + "," + bound(statement.upper) + "]";
}

}  // namespace manychain
