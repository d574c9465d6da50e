// A mixture model with its priors, laid out for the kernels.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/model/coordinate.hpp"
#include "host/model/observations.hpp"
#include "host/model/statement.hpp"

namespace manychain {

inline constexpr int most_components = 32;
inline constexpr int most_dimensions = 600;

/// A quantity that the run reports.
struct Quantity {
  std::string name;
  int part = 0;  ///< Its place among the parts: component * (1 + slots), plus 1 + its slot unless it is a weight.
  Units units;
  bool known = false;
};

/// Richardson and Green's prior: each precision is gamma(2, beta), and beta is gamma(`shape`, `rate`).
struct SharedRate {
  static constexpr double shape = 0.2;
  double rate = 0;
};

/// The arrays are those of `kernels::Mixture`.
struct Model {
  const Family* family = nullptr;
  std::vector<ColumnFacts> columns;
  int components = 0;
  int slots = 0;
  int pairs = 0;
  int log_ratios = 0;
  bool equal_scale = false;

  std::vector<int> source;
  std::vector<double> known;
  std::vector<double> concentration;
  std::vector<Coordinate> coordinates;  ///< Those after the log-ratios.
  std::vector<kernels::Prior<double>> priors;
  std::optional<SharedRate> shared_rate;
  double shared_rate_power = 0;
  std::vector<double> wishart;
  std::vector<double> wishart_degrees;  ///< For each of its factors; 0 where the prior is another.
  double log_prior_constant = 0;        ///< That normalises the kernel's prior.

  std::vector<int> previous;  ///< As in `kernels::Tuning`: components with the same priors are exchangeable.
  double log_labellings = 0;  ///< The log of the number of equivalent labellings.
  std::vector<kernels::Slot<double>> slot_moves;
  std::vector<Quantity> quantities;
  std::vector<std::string> prior_text;

  [[nodiscard]] int dimension() const { return log_ratios + static_cast<int>(coordinates.size()); }
  [[nodiscard]] int part_size() const { return 1 + slots; }
  [[nodiscard]] int column_slots() const { return static_cast<int>(family->parameters.size()); }
  /// Each column's slots come in turn, and then one for each pair of a joint family's columns.
  [[nodiscard]] bool is_pair(int slot) const { return slot >= slots - pairs; }
  [[nodiscard]] std::pair<int, int> pair_of(int slot) const;
  [[nodiscard]] const Parameter& parameter(int slot) const {
    return is_pair(slot) ? kernels::pair_parameter : family->parameters[slot % column_slots()];
  }
  [[nodiscard]] Units units(int slot) const;
  /// Whether all components are exchangeable with each other.
  [[nodiscard]] bool symmetric() const;
  [[nodiscard]] kernels::Mixture<double> view() const;
};

/// Default priors follow `columns`. Throws `InputError`.
Model make_model(const Family& family, std::vector<ColumnFacts> columns, const Options& options, int components);

template <class Values>
auto span_of(Values& values) {
  return kernels::Span<std::remove_reference_t<decltype(*values.data())>>{values.data(),
                                                                          static_cast<std::size_t>(values.size())};
}

}  // namespace manychain
