// The syntax of priors and of parameter values.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace manychain {

/// A number, or lists of them up to three deep.
struct Argument {
  std::vector<double> numbers;  ///< Row by row.
  std::vector<int> shape;       ///< Empty for a number.
};

inline constexpr int every_index = -1;  ///< Written `:`.

/// `name[indices] ~ distribution(arguments) T[lower, upper]`, or `name[indices] = value`.
struct Statement {
  std::string name;
  std::vector<int> indices;
  std::string distribution;         ///< Empty for a value.
  std::vector<Argument> arguments;  ///< The value alone, for a value.
  std::optional<double> lower, upper;
};

/// Reads one prior. Throws `InputError`.
Statement parse_prior(std::string_view text);

/// Reads values such as "w=[0.4,0.6] mu=[120,200]". `option` names their source in messages.
std::vector<Statement> parse_values(std::string_view text, std::string_view option);

/// Text that reads back as the same statement.
std::string to_text(const Statement& statement);

}  // namespace manychain
