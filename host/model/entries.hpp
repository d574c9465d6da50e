// Which of a model's entries a statement speaks of, and what it says of each.
#pragma once

#include <string>
#include <vector>

#include "host/model/model.hpp"

namespace manychain {

inline constexpr int weight_slot = -1;

struct Entry {
  int component = 0;
  int slot = weight_slot;
  double power = 1;               ///< The statement is on value^power.
  std::vector<double> arguments;  ///< With lists resolved.
};

/// Needs only the model's family, columns, components and `equal_scale`. Throws `InputError`.
std::vector<Entry> entries_of(const Model& model, const Statement& statement);

/// Whether all components share this slot.
bool is_shared(const Model& model, int slot);

/// Such as "w[0]", "mu[1,0]" or "sigma".
std::string entry_name(const Model& model, int component, int slot);

/// The coordinate of a value that a statement gives, or a weight's logarithm. Throws `InputError` if it is impossible.
double entry_coordinate(const Model& model, const Entry& entry);

/// Fills in the log weights that are NaN with equal shares of what is left. Throws `InputError` if they cannot sum
/// to 1.
void complete_weights(const Model& model, std::vector<double>& parts);

}  // namespace manychain
