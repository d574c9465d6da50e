// Where chains start.
#include "host/sampler/starts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "manychain/error.hpp"

namespace manychain {
namespace {

/// Components by rising location; those without one come last.
std::vector<int> by_location(const Model& model, const Parts& parts) {
  const std::vector<double> key = location_key(model);
  std::vector<int> order(model.components);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int k) {
    double location = 0;
    for (std::size_t i = 0; i < key.size(); ++i) location += key[i] == 0 ? 0 : key[i] * parts[k * key.size() + i];
    return std::isnan(location) ? kernels::infinity : location;
  });
  return order;
}

}  // namespace

std::int64_t superchain_size(std::int64_t chains) {
  for (std::int64_t size = std::max<std::int64_t>(chains / 32, std::min<std::int64_t>(4, chains / 4)); size > 1;
       --size) {
    if (chains % size == 0) return size;
  }
  return 1;
}

bool gives_values(std::string_view init) { return init.find('=') != std::string_view::npos; }

void check_init(const Model& model, std::string_view init) {
  if (gives_values(init)) {
    parse_parts(model, init, "--init", true);
  } else if (init != "auto" && init != "map" && init != "data" && init != "prior") {
    throw InputError(
        fmt::format("--init '{}': choose auto, map, data or prior, or give values such as 'mu=[1,5]'", init));
  }
}

State given_start(const Target& target, std::string_view values) {
  const Model& model = *target.model;
  Parts parts = parse_parts(model, values, "--init", true);
  const Parts estimate = parts_of(model, moment_estimate(target));
  const std::vector<int> given_order = by_location(model, parts);
  const std::vector<int> estimated_order = by_location(model, estimate);
  const std::size_t size = model.part_size();
  for (std::size_t at = 0; at < parts.size(); ++at) {
    double& part = parts[given_order[at / size] * size + at % size];
    if (std::isnan(part)) part = estimate[estimated_order[at / size] * size + at % size];
  }
  State state = state_of(model, std::move(parts));
  pull_within_bounds(model, state);
  return state;
}

State near_a_mode(const Model& model, std::span<const Member> modes, double boldness, HostRandom& random) {
  const double total = total_weight(modes);
  auto chosen = modes.begin();
  for (double left = random.uniform() * total; chosen + 1 != modes.end() && (left -= chosen->weight) > 0;) ++chosen;
  State state = chosen->draw(random, boldness);
  pull_within_bounds(model, state);
  return state;
}

std::vector<State> draw_starts(const Target& target, const Modes& modes, std::string_view init, std::size_t count,
                               HostRandom& random) {
  const Model& model = *target.model;
  std::vector<State> starts(count);
  if (init == "map") {
    std::ranges::fill(starts, (modes.map() != nullptr ? *modes.map() : modes.peaks[0]).state);
  } else if (init == "data") {
    std::ranges::fill(starts, moment_estimate(target));
  } else if (gives_values(init)) {
    std::ranges::fill(starts, given_start(target, init));
  } else {
    // Every mode with mass gets a start while they last, and every eighth start comes from the prior.
    const std::vector<Member> massive = modes.massive(count, 7);
    std::size_t seeded = 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (init == "prior" || (i % 8 == 7 && count > 8)) {
        starts[i] = draw_prior(model, random);
      } else {
        const bool own = seeded < std::min(massive.size(), (count + 1) / 2);
        starts[i] = near_a_mode(model, own ? std::span(massive).subspan(seeded++, 1) : massive, 1.5, random);
      }
    }
  }
  return starts;
}

}  // namespace manychain
