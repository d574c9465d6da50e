// Climbs from the last states that no known mode explains, then gives each chain to the mode that it lies near.
#include "host/sensitivity/attractors.hpp"

#include <algorithm>
#include <numeric>

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

constexpr double least_mass = 1e-3;   // of a mode that is no trap
constexpr double least_share = 1e-3;  // of some start's chains, for a trap to be listed

/// Each peak's share of the posterior, by Laplace's approximation.
std::vector<double> laplace_masses(const Modes& modes) {
  std::vector<double> masses;
  for (const Peak& peak : modes.peaks) masses.push_back(std::exp(peak.log_mass - modes.peaks[0].log_mass));
  const double total = std::reduce(masses.begin(), masses.end());
  for (double& mass : masses) mass /= total;
  return masses;
}

/// The likeliest of the peaks that each state is near, or -1. The limits leave room for modes far from normal; a state
/// above `floor` counts as near every peak of some mass.
std::vector<int> nearest_peaks(const Modes& modes, const States& states, const ArrayXd& density, double floor) {
  const auto dimension = static_cast<double>(states.cols());
  const std::vector<double> masses = laplace_masses(modes);
  std::vector<int> nearest(states.rows(), -1);
  ArrayXd best = ArrayXd::Constant(states.rows(), -kernels::infinity);
  for (int m = 0; m < std::ssize(masses); ++m) {
    const Peak& peak = modes.peaks[m];
    Member shape = peak.shape;
    shape.weight = std::max(masses[m], least_mass);
    const ArrayXd distances = shape.squared_distances(states);
    const Eigen::ArrayXf scores = shape.log_densities(states);
    const double lowest = peak.log_density - (dimension / 2 + 4 * std::sqrt(dimension) + 4);
    for (Index row = 0; row < states.rows(); ++row) {
      const bool near = (distances[row] < 8 * dimension + 60 && density[row] > lowest) ||
                        (masses[m] >= least_mass && density[row] > floor);
      if (near && scores[row] > best[row]) std::tie(best[row], nearest[row]) = std::pair(scores[row], m);
    }
  }
  return nearest;
}

/// Adds the peaks above the states, but not a climb that stopped short: on a ridge, or on the slope of another peak.
void add_peaks(const Search& search, const std::vector<State>& states, Modes& modes) {
  Modes found = modes;
  add_modes(search, states, states.size(), found);
  for (Peak& peak : found.peaks) {
    const States place = states_from({&peak.state, 1});
    const auto covers = [&](const Peak& known) {
      return known.shape.squared_distances(place)[0] < static_cast<double>(4 + place.size());
    };
    if (peak.interior && std::ranges::none_of(modes.peaks, covers)) modes.peaks.push_back(std::move(peak));
  }
  std::ranges::stable_sort(modes.peaks, std::greater(), &Peak::log_mass);
}

/// Each round climbs from a few of the lost states, chosen at random, so the traps that hold most chains come first.
void climb_from_the_lost(Fitting& run, const States& states, const ArrayXd& density) {
  constexpr std::size_t round = 8;
  HostRandom random(run.search.key, Purpose::audit);
  for (std::size_t climbs = 0; climbs < 2 * affordable_climbs(run.search); climbs += round) {
    const std::vector<int> nearest = nearest_peaks(run.modes, states, density, kernels::infinity);
    std::vector<Index> lost;
    for (Index row = 0; row < states.rows(); ++row) {
      if (nearest[row] < 0 && std::isfinite(density[row])) lost.push_back(row);
    }
    std::vector<State> chosen;
    while (chosen.size() < round && !lost.empty()) {
      std::swap(lost[random.below(lost.size())], lost.back());
      chosen.push_back(state_at(states, lost.back()));
      lost.pop_back();
    }
    add_peaks(run.search, chosen, run.modes);
    if (lost.empty()) return;
  }
}

/// As the fit has them: the share of its draws under each peak, or Laplace's figure where they are too few.
std::vector<double> masses_of(const Workings& workings) {
  const Modes& modes = workings.run.modes;
  const std::vector<int> nearest = nearest_members(modes.massive(kernels::lookup_size, 15), workings.sampled.sample);
  std::vector<double> masses = laplace_masses(modes);
  for (int m = 0; m < std::ssize(masses); ++m) {
    const double share = static_cast<double>(std::ranges::count(nearest, m)) / static_cast<double>(nearest.size());
    masses[m] = share >= least_mass ? share : std::min(masses[m], least_mass * (1 - 1e-9));
  }
  return masses;
}

}  // namespace

void find_attractors(const Workings& workings, const States& ends, double floor, Sensitivity& study) {
  Fitting& run = workings.run;
  std::vector<State> sorted;
  for (Index row = 0; row < ends.rows(); ++row) {
    sorted.push_back(sorted_state(run.model, run.modes.key, state_at(ends, row)));
  }
  const States states = states_from(sorted);
  const ArrayXd density = evaluate(run.search.target, states, run.search.threads).log_density();
  climb_from_the_lost(run, states, density);
  const std::vector<int> nearest = nearest_peaks(run.modes, states, density, floor);
  const std::vector<double> masses = masses_of(workings);

  const std::size_t chains = nearest.size() / study.starts.size();
  const auto chains_of = [&](std::size_t start) { return std::span(nearest).subspan(start * chains, chains); };
  const auto share = [&](std::span<const int> peaks, int m) {
    return static_cast<double>(std::ranges::count(peaks, m)) / static_cast<double>(chains);
  };
  std::vector<int> listed;
  for (int m = 0; m < std::ssize(masses); ++m) {
    bool wanted = masses[m] >= least_mass;
    for (std::size_t start = 0; start < study.starts.size(); ++start) {
      wanted = wanted || share(chains_of(start), m) >= least_share;
    }
    if (wanted) listed.push_back(m);
  }
  std::ranges::stable_sort(listed, std::greater(), [&](int m) { return masses[m]; });
  for (const int m : listed) {
    study.modes.push_back({workings.mode_of(run.modes.peaks[m], masses[m]), masses[m] < least_mass});
  }

  for (std::size_t i = 0; i < study.starts.size(); ++i) {
    Start& start = study.starts[i];
    for (const int m : chains_of(i)) {
      const auto place = std::ranges::find(listed, m);
      start.end_mode.push_back(place == listed.end() ? -1 : static_cast<int>(place - listed.begin()));
    }
    for (int place = 0; place < std::ssize(listed); ++place) start.mode_shares.push_back(share(start.end_mode, place));
    start.elsewhere = share(start.end_mode, -1);
  }
}

}  // namespace manychain
