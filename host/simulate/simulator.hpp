// Draws parameters and data under one design.
#pragma once

#include <span>

#include "host/model/state.hpp"
#include "manychain/simulate.hpp"

namespace manychain {

class Simulator {
 public:
  /// Throws `InputError` on bad input.
  Simulator(Design design, Options options);

  /// Depends on the key alone. Throws `InputError` if the truth puts next to nothing in the window of `--truncate`.
  [[nodiscard]] Simulation draw(std::uint64_t key) const;

  /// Its default priors are those that need no data.
  [[nodiscard]] const Model& model() const { return model_; }
  /// With K settled.
  [[nodiscard]] const Options& options() const { return options_; }
  /// With the columns settled.
  [[nodiscard]] const Design& design() const { return design_; }

 private:
  [[nodiscard]] Data empty_data() const;
  void draw_rows(const Parts& parts, HostRandom& random, Simulation& simulation) const;

  Design design_;
  Options options_;
  Model model_;
  std::optional<State> truth_;
};

/// Numbers the exchangeable components of reported values by location, then scale, then weight. The result is the same
/// under whichever labels the values came.
void order_components(const Model& model, std::span<double> values);

}  // namespace manychain
