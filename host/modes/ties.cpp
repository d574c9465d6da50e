// Modes in which components sit on tied values.
#include "host/modes/ties.hpp"

#include <algorithm>

#include "host/modes/guesses.hpp"
#include "host/modes/labels.hpp"
#include "kernels/prior.hpp"

namespace manychain {
namespace {

constexpr double ordinary_log_width = -7;  // the general search finds wider ones
constexpr double least_log_width = -20;    // below this, differences of locations lose their digits

struct Spike {
  double log_width = 0;  ///< Where its mass peaks, or the least that can be computed.
  double beyond = 0;     ///< The log mass that it would gain by shrinking further.
};

/// A component on m tied rows has mass prior(u) exp(-(m - 1) u) at log width u. Empty if that has no narrow peak.
std::optional<Spike> spike_on(const kernels::Prior<double>& prior, double count) {
  double shared = 0;
  const auto log_mass = [&](double u) { return kernels::coordinate_log_prior(prior, u, shared) - (count - 1) * u; };
  if (!(log_mass(ordinary_log_width - 0.25) > log_mass(ordinary_log_width))) return std::nullopt;
  double u = ordinary_log_width;
  while (u > -1e4 && log_mass(u - 0.25) > log_mass(u)) u -= 0.25;
  if (u <= -1e4) return std::nullopt;  // an improper posterior, which is reported as that
  const double reachable = std::max(u, least_log_width);
  return Spike{reachable, log_mass(u) - log_mass(reachable)};
}

/// Puts the last components on the ties, and lets EM place the others.
void try_ties(const Search& search, std::span<const Tie> ties, Modes& modes) {
  const Model& model = *search.target.model;
  const ColumnFacts& column = model.columns[0];
  Model others = model;
  others.components -= static_cast<int>(ties.size());
  Moments moments = equal_shares(others, search.target.rows->points());
  std::vector<std::pair<int, Spike>> spikes;
  for (const Tie& tie : ties) {
    const int width = model.source[(others.components + spikes.size()) * model.slots + 1];
    const auto spike = width < 0 ? std::nullopt : spike_on(model.priors[width - model.log_ratios], tie.count);
    if (!spike) return;
    spikes.emplace_back(width, *spike);
    moments.insert(moments.end(),
                   {tie.count / search.target.rows->shape.observations, column.standard(tie.value), 1e-12});
  }
  std::vector<Moments> starts = {std::move(moments)};
  State state = state_at(run_em(search.target, starts, 40, 1), 0);
  double beyond = 0;
  for (const auto& [width, spike] : spikes) {
    state[width] = spike.log_width;
    beyond += spike.beyond;
  }
  if (beyond == 0) return add_modes(search, {best_labelling(model, std::move(state))}, 1, modes);
  const double density = evaluate(search.target, states_from({&state, 1}), 1).log_density()[0];
  const Peak& best = modes.peaks[0];
  const double bar = sketch(search.target, best.state, best.log_density).log_mass - 10;
  modes.unreachable = modes.unreachable || sketch(search.target, state, density).log_mass + beyond > bar;
}

}  // namespace

void add_tie_modes(const Search& search, Modes& modes) {
  const Model& model = *search.target.model;
  const bool location_and_scale =
      model.columns.size() == 1 && model.slots == 2 && model.parameter(0).link == Link::identity;
  if (!location_and_scale || model.parameter(1).spread != 1 || model.equal_scale || model.components == 1) return;
  const auto chosen_scale = [](const Coordinate& coordinate) { return coordinate.chosen && coordinate.slot == 1; };
  if (std::ranges::none_of(model.coordinates, chosen_scale)) return;  // the default prior has a floor
  const std::span<const Tie> ties = model.columns[0].profile.ties;
  for (std::size_t i = 0; i < std::min<std::size_t>(ties.size(), 4); ++i) {
    try_ties(search, ties.subspan(i, 1), modes);
    if (i > 0 && static_cast<int>(i) + 1 < model.components) try_ties(search, ties.first(i + 1), modes);
  }
}

}  // namespace manychain
