// Starts on a grid over some parameters.
#include "host/sensitivity/grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/landscape/chart.hpp"
#include "host/model/entries.hpp"
#include "host/modes/search.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

/// Axes that do not name their points share out what the others leave of the chains.
std::vector<std::int64_t> cells_by_axis(std::span<const AxisRequest> axes, std::int64_t chains) {
  auto left = static_cast<double>(chains);
  for (const AxisRequest& axis : axes) left /= axis.points.value_or(1);
  if (left < 1) throw InputError(fmt::format("--axis: the grid has more points than the {} chains", chains));
  const auto open = static_cast<double>(std::ranges::count(axes, std::optional<int>(), &AxisRequest::points));
  std::vector<std::int64_t> cells;
  for (const AxisRequest& axis : axes) {
    cells.push_back(axis.points ? *axis.points : static_cast<std::int64_t>(std::pow(left, 1 / open) + 1e-9));
  }
  return cells;
}

/// The moment estimates lie in equal shares of the data, so one more gap on each side reaches about across them.
Range range_of(const Target& target, const Chart& chart, const AxisRequest& axis, int place, const Parts& estimate) {
  if (axis.range) return *axis.range;
  if (axis.slot == weight_slot) return {0, 1};
  const Model& model = *target.model;
  const Parts sds = rough_sds(model, estimate, 0);
  Range spanned{kernels::infinity, -kernels::infinity};
  for (std::size_t at = 1 + axis.slot; at < estimate.size(); at += model.part_size()) {
    spanned = {std::min(spanned.low, estimate[at]), std::max(spanned.high, estimate[at])};
  }
  const double gap = (spanned.high - spanned.low) / std::max(model.components - 1, 1);
  const double margin = std::max(gap, 2 * sds[axis.quantity->part]);
  const Range bounds = chart.bounds(place);
  const Units units = chart.units(place);
  return {units.value(std::max(spanned.low - margin, bounds.low)),
          units.value(std::min(spanned.high + margin, bounds.high))};
}

}  // namespace

void check_grid(const Model& model, std::span<const AxisRequest> axes, std::int64_t chains) {
  cells_by_axis(axes, chains);
  for (const AxisRequest& axis : axes) {
    const Chart chart(model, {&axis, 1});
    if (!axis.range || !(chart.place({{axis.range->low}}, 1).outside || chart.place({{axis.range->high}}, 1).outside)) {
      continue;
    }
    const Units units = chart.units(0);
    throw InputError(fmt::format("--axis: chains cannot start outside the prior, which keeps {} between {:g} and {:g}",
                                 axis.quantity->name, units.value(chart.bounds(0).low),
                                 units.value(chart.bounds(0).high)));
  }
}

States grid_starts(const Target& target, std::span<const AxisRequest> axes, std::int64_t chains) {
  const Model& model = *target.model;
  const Chart chart(model, axes);
  const State estimate = moment_estimate(target);
  const std::vector<std::int64_t> cells = cells_by_axis(axes, chains);
  std::int64_t total = 1;
  std::vector<Range> ranges;
  for (int i = 0; i < std::ssize(axes); ++i) {
    total *= cells[i];
    ranges.push_back(range_of(target, chart, axes[i], i, parts_of(model, estimate)));
  }

  States points = chart.points(states_from({&estimate, 1})).replicate(chains, 1);
  std::vector<double> values(axes.size());
  for (std::int64_t chain = 0; chain < chains; ++chain) {
    double left = 1;  // of the weight: a cell that would take more moves to just within it
    for (std::int64_t i = 0, cell = chain * total / chains; i < std::ssize(axes); cell /= cells[i++]) {
      const double along = (static_cast<double>(cell % cells[i]) + 0.5) / static_cast<double>(cells[i]);
      values[i] = std::lerp(ranges[i].low, ranges[i].high, along);
      if (axes[i].slot == weight_slot) left -= values[i] = std::min(values[i], 0.999 * left);
    }
    points.row(chain).head(std::ssize(axes)) = chart.place(values, 7).coordinates;
  }
  return chart.states(points);
}

}  // namespace manychain
