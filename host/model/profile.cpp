// What one column looks like: its robust scale, its ties and its resolution.
#include "host/model/profile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/support/digits.hpp"

namespace manychain {
namespace {

constexpr std::size_t most_ties = 32;

struct Sorted {
  std::span<const double> values, weights;
  double total = 0;

  /// The value with this share of the observations before it, counted from the nearer end.
  [[nodiscard]] double quantile(double share) const {
    const double before = std::floor(std::min(share, 1 - share) * total + 1e-9);
    const double rank = std::min(share <= 0.5 ? before : total - 1 - before, total - 1);
    if (weights.empty()) return values[static_cast<std::size_t>(rank)];
    std::size_t row = 0;
    for (double passed = weights[0]; passed <= rank; passed += weights[row]) ++row;
    return values[row];
  }
};

/// The sd of a normal with the same central 80%, which a tenth of outliers on either side does not move. Where that
/// part is one value, the same for ever wider parts.
double robust_spread(const Sorted& column) {
  for (const double share : {column.total < 10 ? 0.25 : 0.1, 0.01, 0.001, 0.0}) {
    const double width = column.quantile(1 - share) - column.quantile(share);
    if (width > 0) return width / 2.56;
  }
  return 0;
}

/// Counts the distinct values, and finds the ties and the resolution. Where many rows repeat a value, the resolution
/// is the lower quartile of the gaps, since a few finer values do not undo the rounding of the rest.
void scan_ties(const Sorted& column, Profile& profile) {
  const auto values = column.values;
  const auto commoner = [](const Tie& a, const Tie& b) { return a.count > b.count; };
  const std::size_t stride = values.size() / 65536 + 1;
  std::vector<double> gaps;
  double least_gap = kernels::infinity;
  for (std::size_t row = 0; row < values.size();) {
    Tie run{values[row], 0};
    for (; row < values.size() && values[row] == run.value; ++row) {
      run.count += column.weights.empty() ? 1 : column.weights[row];
    }
    if (row < values.size()) {
      least_gap = std::min(least_gap, values[row] - run.value);
      if (profile.distinct < 65536 / stride || profile.distinct % stride == 0) gaps.push_back(values[row] - run.value);
    }
    ++profile.distinct;
    if (run.count > (profile.ties.size() < most_ties ? 1 : profile.ties.back().count)) {
      profile.ties.insert(std::ranges::upper_bound(profile.ties, run, commoner), run);
      if (profile.ties.size() > most_ties) profile.ties.pop_back();
    }
  }
  if (profile.ties.empty() || gaps.empty()) return;
  const auto quartile = gaps.begin() + static_cast<std::ptrdiff_t>(gaps.size() / 4);
  std::ranges::nth_element(gaps, quartile);
  const bool rounded = static_cast<double>(profile.distinct) < 0.9 * column.total && column.total >= 20;
  profile.scale.resolution = significant(rounded ? *quartile : least_gap, 3);
}

bool fine_grained(std::span<const double> values, const DataScale& scale) {
  if (values.back() - values.front() > 1e4 * scale.spread) return true;
  const std::size_t window = std::max<std::size_t>(6, values.size() / 50);
  for (std::size_t row = 0; row + window < values.size(); row += window / 2) {
    const double width = values[row + window] - values[row];
    if (width > 0 && width < 1e-4 * std::max(scale.spread, std::abs(values[row] - scale.centre))) return true;
  }
  return false;
}

}  // namespace

Profile profile_column(std::span<const double> sorted, std::span<const double> weights) {
  Profile profile;
  profile.scale.spread = 0;
  if (sorted.empty()) return profile;
  const Sorted column{
      sorted, weights,
      weights.empty() ? static_cast<double>(sorted.size()) : std::reduce(weights.begin(), weights.end())};
  profile.lowest = sorted.front();
  profile.highest = sorted.back();
  profile.scale.spread = significant(robust_spread(column), 3);
  const double share = column.total < 10 ? 0.25 : 0.1;
  profile.scale.centre = std::midpoint(column.quantile(share), column.quantile(1 - share));
  if (profile.scale.spread > 0) profile.scale.centre = rounded_like(profile.scale.centre, profile.scale.spread, 3);
  scan_ties(column, profile);
  profile.fine_grained = fine_grained(sorted, profile.scale);
  return profile;
}

}  // namespace manychain
