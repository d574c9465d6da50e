// Two groups' posteriors are independent, so their difference is the convolution of their sketches.
#include "host/batch/contraster.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace manychain {
namespace {

using Points = std::array<double, sketch_size>;

/// In order, and less the mean.
Points points_of(const Note& note, std::size_t parameter) {
  const double sd = note.parameters[parameter].sd > 0 ? note.parameters[parameter].sd : 0;
  Points points{};
  for (std::size_t i = 0; i < sketch_size; ++i) points[i] = sd * note.sketch[parameter * sketch_size + i];
  return points;
}

/// The share of pairs with a - b > gap.
double share_above(const Points& a, const Points& b, double gap) {
  std::size_t pairs = 0;
  std::size_t below = 0;
  for (const double value : a) {
    while (below < sketch_size && value - b[below] > gap) ++below;
    pairs += below;
  }
  return static_cast<double>(pairs) / (sketch_size * sketch_size);
}

double quantile(const Points& a, const Points& b, double probability) {
  double low = a.front() - b.back();
  double high = a.back() - b.front();
  for (int halving = 0; halving < 13; ++halving) {  // to about 0.001 sd
    const double middle = std::midpoint(low, high);
    (share_above(a, b, middle) > 1 - probability ? low : high) = middle;
  }
  return std::midpoint(low, high);
}

void subtract(const Note& note, const Note& reference, std::size_t column, std::vector<Contrast>& contrasts) {
  for (std::size_t i = 0; i < note.parameters.size(); ++i) {
    Contrast& contrast = contrasts.emplace_back(Contrast{{note.parameters[i].name},
                                                         note.key,
                                                         note.key[column],
                                                         reference.key[column],
                                                         note.scenario,
                                                         note.k,
                                                         std::max(note.status, reference.status)});
    if (contrast.status == Status::failed) continue;
    const Points a = points_of(note, i);
    const Points b = points_of(reference, i);
    contrast.mean = note.parameters[i].mean - reference.parameters[i].mean;
    contrast.sd = std::hypot(note.parameters[i].sd, reference.parameters[i].sd);
    contrast.q5 = contrast.mean + quantile(a, b, 0.05);
    contrast.q50 = contrast.mean + quantile(a, b, 0.5);
    contrast.q95 = contrast.mean + quantile(a, b, 0.95);
    contrast.p_positive = share_above(a, b, -contrast.mean);
  }
}

}  // namespace

Contraster::Contraster(const BatchPlan& plan) : scenarios_(plan.how().scenarios.size()) {
  if (!plan.how().contrast) return;
  const Groups& groups = plan.groups();
  level_.resize(groups.size());
  stratum_.resize(groups.size());
  std::vector<std::uint32_t> codes(groups.size());
  for (std::size_t column = 0; column < groups.by().size(); ++column) {
    const Grouping& grouping = groups.by()[column];
    for (std::size_t group = 0; group < groups.size(); ++group) codes[group] = grouping.codes[groups.row(group, 0)];
    const bool contrasted = grouping.name == plan.how().contrast;
    if (contrasted) column_ = column;
    refine(contrasted ? level_ : stratum_, codes);
  }
  all_pairs_ = std::ranges::max(level_) < most_paired_levels;
  stratum_sizes_.resize(std::ranges::max(stratum_) + 1);
  for (const std::uint32_t stratum : stratum_) ++stratum_sizes_[stratum];
}

std::vector<std::vector<Contrast>> Contraster::add(std::size_t unit, const std::vector<Note>& notes) {
  std::vector<std::vector<Contrast>> contrasts(notes.size());
  if (level_.empty()) return contrasts;
  const auto level_of = [this](const std::vector<Note>& own) { return level_[own.front().group]; };
  const std::uint32_t stratum = stratum_[notes.front().group];
  const std::size_t key = stratum * scenarios_ + unit % scenarios_;
  Waiting& waiting = waiting_[key];
  bool needed = true;
  for (const std::vector<Note>& earlier : waiting.units) {
    const auto [low, high] = std::ranges::minmax(earlier, notes, {}, level_of);
    if (!all_pairs_ && level_of(low) != 0) continue;
    for (std::size_t i = 0; i < notes.size(); ++i) subtract(high[i], low[i], column_, contrasts[i]);
    needed = all_pairs_ || level_of(notes) == 0;
  }
  if (!all_pairs_ && level_of(notes) == 0) waiting.units.clear();
  if (needed) waiting.units.push_back(notes);
  if (++waiting.seen == stratum_sizes_[stratum]) waiting_.erase(key);
  return contrasts;
}

}  // namespace manychain
