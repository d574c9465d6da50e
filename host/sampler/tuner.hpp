// Learns a tuning from the pooled chains, a round of burn-in at a time.
#pragma once

#include "host/modes/search.hpp"
#include "host/sampler/mixing.hpp"

namespace manychain {

class Tuner {
 public:
  /// The first tuning comes from the curvature at the modes.
  Tuner(const Model& model, const Modes& modes, const Options& options, bool brief);

  /// Refits the proposal to the states, and rescales and reweighs the moves by how they fared. With `enrich`, the
  /// proposal gets more members even though jumps already do well.
  void learn(const Target& target, const States& states, const Acceptance& acceptance, bool enrich, int threads);

  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  /// How many states the next lesson can use.
  [[nodiscard]] Eigen::Index appetite() const;

 private:
  void schedule(const Acceptance* acceptance);
  void publish();

  const Model& model_;
  const Modes& modes_;
  bool plain_;
  bool brief_;
  std::optional<double> step_size_;
  std::vector<Member> members_;
  double walk_scale_;
  Tuning tuning_;
};

/// The name of a move in a fit's `acceptance`.
std::string_view move_name(Move move);

}  // namespace manychain
