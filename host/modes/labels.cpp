// Labels at the modes.
#include "host/modes/labels.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "host/modes/polish.hpp"

namespace manychain {
namespace {

/// Calls `visit` with the state that each exchange of two components with different priors gives.
template <class Visit>
void for_each_exchange(const Model& model, const Parts& parts, Visit visit) {
  const auto group = [&](int k) {
    while (model.previous[k] >= 0) k = model.previous[k];
    return k;
  };
  const auto part = [&](Parts& of, std::ptrdiff_t k) { return of.begin() + k * model.part_size(); };
  for (int b = 1; b < model.components; ++b) {
    for (int a = 0; a < b; ++a) {
      if (group(a) == group(b)) continue;
      Parts exchanged = parts;
      std::swap_ranges(part(exchanged, a), part(exchanged, a + 1), part(exchanged, b));
      if (model.log_ratios == 0) std::iter_swap(part(exchanged, a), part(exchanged, b));
      visit(state_of(model, std::move(exchanged)));
    }
  }
}

/// The expected number of exchangeable pairs that are out of order, over the modes.
double overlap(const Model& model, std::span<const Sketch> sketches, std::span<const double> key) {
  constexpr double caution = 1.5;  // unknown labels widen the rough sds
  double sum = 0;
  double total = 0;
  for (const Sketch& mode : sketches) {
    const double mass = std::exp(mode.log_mass - sketches[0].log_mass);
    total += mass;
    for (int b = 0; b < model.components; ++b) {
      for (int a = model.previous[b]; a >= 0; a = model.previous[a]) {
        double gap = 0;
        double variance = 1e-300;
        for (std::size_t i = 0; i < key.size(); ++i) {
          const std::size_t first = a * key.size() + i;
          const std::size_t second = b * key.size() + i;
          gap += key[i] * (mode.parts[first] - mode.parts[second]);
          double slope = key[i];  // a slot's rough sd leaves out what it shares with its base
          for (int slot = 0; slot < model.slots; ++slot) {
            if (model.slot_moves[slot].base >= 0 && std::cmp_equal(1 + model.slot_moves[slot].base, i))
              slope += key[1 + slot];
          }
          variance += slope * slope * (kernels::square(mode.sds[first]) + kernels::square(mode.sds[second]));
        }
        sum += mass * std::erfc(std::abs(gap) / (caution * std::sqrt(2 * variance))) / 2;
      }
    }
  }
  return sum / total;
}

}  // namespace

Sketch sketch(const Target& target, const State& state, double log_density) {
  const Model& model = *target.model;
  Sketch found{parts_of(model, state), {}, log_density, log_density};
  found.sds = rough_sds(model, found.parts, target.rows->shape.observations);
  for (const double sd : found.sds) found.log_mass += std::log(sd);
  return found;
}

State best_labelling(const Model& model, State state) {
  if (model.symmetric()) return state;
  double best = log_prior_of(model, state);
  for (int sweep = 0; sweep < 2 * model.components; ++sweep) {
    const double before = best;
    for_each_exchange(model, parts_of(model, state), [&](State exchanged) {
      const double density = log_prior_of(model, exchanged);
      if (density > best + 1e-9) std::tie(best, state) = std::pair(density, std::move(exchanged));
    });
    if (best == before) break;
  }
  return state;
}

void add_labellings(const Target& target, double margin, std::size_t most, int threads, std::vector<Sketch>& sketches) {
  const Model& model = *target.model;
  const std::vector<double> key = location_key(model);
  for (std::size_t next = 0; !model.symmetric() && next < std::min(most, sketches.size()); ++next) {
    std::vector<State> states;
    for_each_exchange(model, sketches[next].parts, [&](State state) {
      if (std::isfinite(log_prior_of(model, state))) states.push_back(sorted_state(model, key, std::move(state)));
    });
    const Eigen::ArrayXd density = evaluate(target, states_from(states), threads).log_density();
    for (Eigen::Index i = 0; i < density.size(); ++i) {
      Sketch found = sketch(target, states[i], density[i]);
      const auto same = [&](const Sketch& known) {
        return as_vector(known.parts).isApprox(as_vector(found.parts), 1e-6);
      };
      if (found.log_mass > sketches[0].log_mass - margin && std::ranges::none_of(sketches, same)) {
        sketches.push_back(std::move(found));
      }
    }
    std::ranges::stable_sort(sketches, std::greater(), &Sketch::log_mass);
  }
}

std::vector<double> choose_key(const Model& model, std::span<const Sketch> sketches) {
  std::vector<double> best = location_key(model);
  if (sketches.empty() || model.log_labellings == 0) return best;
  sketches = sketches.first(std::min<std::size_t>(sketches.size(), 8));
  double bar = 0.25 * overlap(model, sketches, best) - 0.002;
  if (bar <= 0) return best;

  // Each movable slot alone, then mixtures of them, in units of the best mode's sds.
  HostRandom random(0, Purpose::search);
  for (int trial = 0; trial < model.slots + (model.slots > 2 ? 200 : 24); ++trial) {
    std::vector<double> key(model.part_size());
    for (int slot = 0; slot < model.slots; ++slot) {
      if (!model.slot_moves[slot].movable || (trial < model.slots && slot != trial)) continue;
      double sd = 0;
      for (int k = 0; k < model.components; ++k) sd += sketches[0].sds[k * model.part_size() + 1 + slot];
      key[1 + slot] = trial < model.slots ? 1 : random.normal() / sd;
    }
    const double found = overlap(model, sketches, key);
    if (found < bar) std::tie(bar, best) = std::pair(0.7 * found, std::move(key));
  }
  return best;
}

}  // namespace manychain
