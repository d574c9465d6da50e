// A checked batch, whose units can be fitted in any order, on any thread or machine.
#pragma once

#include <string>
#include <vector>

#include "host/batch/crew.hpp"
#include "host/batch/groups.hpp"

namespace manychain {

/// What the overview and the contrasts need of one fit.
struct Note : FitBrief {
  /// Under a contrast, [parameter][`sketch_size`]: evenly spaced quantiles of (draw - mean) / sd.
  std::vector<float> sketch;
};

inline constexpr std::size_t sketch_size = 200;

/// One group in one scenario, with an entry for each K.
struct Unit {
  std::vector<BatchFit> fits;
  std::vector<Note> notes;
};

/// Unit u is group u / scenarios in scenario u % scenarios.
class BatchPlan {
 public:
  /// `data` and `by` must outlive this. Throws `InputError` for a bad cell or option.
  BatchPlan(const Data& data, const std::vector<Grouping>& by, const Options& options, BatchOptions how);

  /// Depends only on the group's key and rows, the scenario, and the kind of device.
  [[nodiscard]] Unit fit(std::size_t unit, const Worker& worker) const;

  [[nodiscard]] const Groups& groups() const { return groups_; }
  /// With at least one scenario.
  [[nodiscard]] const BatchOptions& how() const { return how_; }
  [[nodiscard]] const Load& load() const { return load_; }
  /// Every name that some fit reports.
  [[nodiscard]] const std::vector<std::string>& parameters() const { return parameters_; }

 private:
  Groups groups_;
  BatchOptions how_;
  Load load_;
  std::vector<std::vector<std::vector<std::string>>> names_;  // [scenario][K's place in its range]
  std::vector<std::string> parameters_;
};

/// Runs `fit`, and returns why it could not be done, if the fault is its own and not the machine's.
std::optional<std::string> failure_of(const std::function<void()>& fit);

}  // namespace manychain
