// Differences of parameters between the levels of one grouping.
#pragma once

#include <unordered_map>
#include <vector>

#include "host/batch/plan.hpp"

namespace manychain {

/// Up to this many levels, every pair is compared; beyond it, each level with the first.
inline constexpr std::size_t most_paired_levels = 12;

/// Groups that agree in every other grouping are a stratum. A group's notes are held until its stratum is complete.
class Contraster {
 public:
  explicit Contraster(const BatchPlan& plan);

  /// Takes each unit's notes once. Returns its contrasts with the units before it, by K: none without `--contrast`.
  std::vector<std::vector<Contrast>> add(std::size_t unit, const std::vector<Note>& notes);

 private:
  struct Waiting {
    std::size_t seen = 0;
    std::vector<std::vector<Note>> units;
  };

  std::size_t scenarios_;
  std::size_t column_ = 0;
  std::vector<std::uint32_t> level_, stratum_;  // Of each group. Levels are renumbered in order of appearance.
  std::vector<std::uint32_t> stratum_sizes_;
  bool all_pairs_ = true;
  std::unordered_map<std::size_t, Waiting> waiting_;  // By stratum and scenario.
};

}  // namespace manychain
