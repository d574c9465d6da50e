// Builds a batch's overview as its units pass.
#pragma once

#include <vector>

#include "host/batch/contraster.hpp"

namespace manychain {

class Tally {
 public:
  explicit Tally(const BatchPlan& plan);

  /// Takes every unit's notes, in order. Returns the unit's contrasts, by K.
  std::vector<std::vector<Contrast>> add(const std::vector<Note>& notes);
  [[nodiscard]] const BatchSummary& summary() const { return summary_; }

 private:
  void count(const Note& note);

  BatchSummary summary_;
  Contraster contraster_;
  std::size_t unit_ = 0;
  std::vector<Note> first_scenario_;  // Of the current group.
};

/// The most probable K of a unit, or null if that is not known.
const Note* most_probable(const std::vector<Note>& notes);

}  // namespace manychain
