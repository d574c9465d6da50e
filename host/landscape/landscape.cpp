// The prior and the posterior over two parameters: finds where the mass lies, drops what is independent of the two, and
// integrates out the rest.
#include "manychain/landscape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "host/fit/advice.hpp"
#include "host/fit/fitter.hpp"
#include "host/fit/limits.hpp"
#include "host/fit/workings.hpp"
#include "host/landscape/surface.hpp"
#include "host/model/entries.hpp"
#include "host/support/digits.hpp"
#include "host/support/sort.hpp"
#include "kernels/cpu/parallel.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

constexpr double error_limit = 0.1;

/// The coordinates that the axes depend on: those with a mixed difference f(a+, b+) - f(a+, b) - f(a, b+) + f(a, b)
/// other than 0 with an axis, or with another such coordinate.
std::vector<Index> coupled_coordinates(const Slice& whole, const Member& shape) {
  const Index dimension = whole.base.size();
  States singles = whole.base.replicate(dimension + 1, 1);
  for (Index i = 0; i < dimension; ++i) {
    const auto [low, high] = whole.chart->bounds(i);
    const double room = high - whole.base[i] < whole.base[i] - low ? low - whole.base[i] : high - whole.base[i];
    singles(i, i) += std::copysign(std::min({shape.factor.row(i).norm(), std::abs(room) / 2, 1.0}), room);
  }
  const ArrayXd alone = whole.log_density(singles);
  std::vector<Index> coupled = {0, 1};
  for (std::size_t next = 0; next < coupled.size(); ++next) {
    const Index a = coupled[next];
    States pairs = singles;
    pairs.col(a).setConstant(singles(a, a));
    const ArrayXd mixed = whole.log_density(pairs) - alone - alone[a] + alone[dimension];
    for (Index b = 0; b < dimension; ++b) {
      const bool apart = std::abs(mixed[b]) < 1e-9 + 1e-13 * std::abs(alone[dimension]);
      if (!apart && std::ranges::count(coupled, b) == 0) coupled.push_back(b);
    }
  }
  return coupled;
}

/// Sets the slice's shapes from ellipsoids over whole states.
void set_shapes(Slice& slice, std::span<const Member> members, bool mirrored) {
  slice.shapes = slice.chart->shapes(members, mirrored);
  for (Member& shape : slice.shapes) {
    Member kept{shape.weight, Eigen::VectorXd(std::ssize(slice.free)), {}};
    Eigen::MatrixXd rows(shape.factor.cols(), kept.mean.size());
    for (Index i = 0; i < kept.mean.size(); ++i) {
      kept.mean[i] = shape.mean[slice.free[i]];
      rows.col(i) = shape.factor.row(slice.free[i]);
    }
    kept.factor = cholesky(gram(rows));
    shape = std::move(kept);
  }
}

/// Data couple all of a mixture's parameters, however little that shows at one mode.
bool mixes(const Target& target) { return target.model->components > 1 && target.rows->shape.observations > 0; }

/// With the shapes of the modes.
Slice slice_of(const Search& search, const Chart& chart, const Options& options) {
  const std::vector<Member> modes = find_modes(search).massive(8, 25);
  const Member top = chart.shapes(std::span(modes).first(1), false)[0];
  Slice slice{.target = search.target,
              .chart = &chart,
              .base = top.mean,
              .free = std::vector<Index>(top.mean.size()),
              .threads = search.threads,
              .progress = options.progress};
  std::iota(slice.free.begin(), slice.free.end(), 0);
  if (!mixes(search.target)) slice.free = coupled_coordinates(slice, top);
  if (slice.others() <= 1) set_shapes(slice, modes, mixes(search.target));
  if (slice.others() <= 1 || search.target.rows->shape.observations > 0) return slice;

  HostRandom random(search.key, Purpose::starts);
  std::vector<State> draws(4096);
  for (State& draw : draws) draw = draw_prior(*search.target.model, random);
  set_shapes(slice, std::array{modes[0], moments_of(states_from(draws), 1)}, false);
  return slice;
}

/// Takes the shapes from the ellipsoids that a fit's chains learn, and one more that covers all of its draws.
Fit guide_by_a_fit(const Data& data, const Options& options, Slice& slice) {
  return Fitter(data, options).fit(options.k, [&](const Workings& workings, const Fit& /*fit*/) {
    std::vector<Member> members(workings.members.begin(), workings.members.end());
    std::ranges::stable_sort(members, std::greater(), &Member::weight);
    members.resize(std::min(members.size(), 512 / slice.chart->mirrors().size()));
    members.push_back(moments_of(workings.sampled.sample, members.empty() ? 1 : 0.1 * total_weight(members)));
    set_shapes(slice, members, true);
    slice.order = slice.chart->order_of_others(workings.run.modes.key);
  });
}

/// Covers each mode of some mass.
Range range_of_modes(const Slice& slice, Index axis) {
  const double heaviest = std::ranges::max(slice.shapes, {}, &Member::weight).weight;
  Range covered{kernels::infinity, -kernels::infinity};
  for (const Member& shape : slice.shapes) {
    if (shape.weight < 1e-3 * heaviest) continue;
    const double reach = std::sqrt(14 + 2 * std::log(shape.weight / heaviest)) * shape.factor.row(axis).norm();
    covered = {std::min(covered.low, shape.mean[axis] - reach), std::max(covered.high, shape.mean[axis] + reach)};
  }
  const Units units = slice.chart->units(axis);
  return {units.value(covered.low), std::min(units.value(covered.high), 1e150)};
}

/// Covers the central 99% of the draws under every labelling, and a little more.
Range range_of_draws(const Fit& fit, const Chart& chart, Index axis) {
  std::set<std::size_t> names;
  for (const std::vector<int>& way : chart.mirrors()) names.insert(chart.quantity_on(axis, way));
  std::vector<double> values;
  for (const std::size_t name : names) {
    for (std::size_t draw = 0; draw < fit.draws.draws; ++draw) {
      values.insert(values.end(), fit.draws.row(draw, name), fit.draws.row(draw, name) + fit.draws.chains);
    }
  }
  sort_values(values);
  const double low = values[values.size() / 200];
  const double high = values[values.size() - 1 - values.size() / 200];
  return {low - (high - low) / 20, high + (high - low) / 20};
}

/// Between round numbers.
Range covering_range(const Slice& slice, const std::optional<Fit>& fit, std::span<const AxisRequest> axes, Index axis) {
  const Range covered = fit ? range_of_draws(*fit, *slice.chart, axis) : range_of_modes(slice, axis);
  const Range bounds = slice.chart->bounds(axis);
  const Units units = slice.chart->units(axis);
  const bool a_share = !fit && axis == 1 && axes[0].slot == weight_slot && axes[1].slot == weight_slot;
  const double low = a_share ? 0 : std::max(covered.low, units.value(bounds.low));
  const double high = std::min(covered.high, units.value(bounds.high));
  const double step = std::pow(10, std::floor(std::log10((high - low) / 5)));
  return {significant(step * std::floor(low / step + 1e-9), 15), significant(step * std::ceil(high / step - 1e-9), 15)};
}

GridAxis grid_axis(const Slice& slice, const std::optional<Fit>& fit, std::span<const AxisRequest> axes, Index axis,
                   int default_points) {
  const auto [low, high] = axes[axis].range ? *axes[axis].range : covering_range(slice, fit, axes, axis);
  const int last = axes[axis].points.value_or(default_points) - 1;
  GridAxis grid{axes[axis].quantity->name, {low}};
  for (int i = 1; i < last; ++i) grid.values.push_back((low * (last - i) + high * i) / last);
  grid.values.push_back(high);
  return grid;
}

void describe_method(const Slice& slice, std::span<const AxisRequest> axes, bool counted, Landscape& result) {
  const Model& model = *slice.target.model;
  for (const Quantity& quantity : model.quantities) {
    const bool fixed = quantity.part % model.part_size() == 0 &&
                       std::ranges::count(axes, weight_slot, &AxisRequest::slot) == model.log_ratios;
    if (quantity.known || fixed || std::ranges::count(axes, &quantity, &AxisRequest::quantity) > 0) continue;
    result.other_parameters.push_back(quantity.name);
  }
  result.others = model.dimension() == 2 ? Others::none
                  : slice.others() == 0  ? Others::independent
                  : slice.others() == 1  ? Others::quadrature
                                         : Others::sampled;
  constexpr std::array<const char*, 4> methods = {
      "The model has no other free parameter, so this is its whole density.",
      "The other parameters are independent of these two, so they drop out exactly.",
      "The other parameters are integrated out by quadrature at each point of the grid.",
      "The other parameters are integrated out by importance sampling at each point of the grid."};
  result.method = counted ? "The other parameters are averaged over a fit's draws: the posterior is their histogram, "
                            "with a cell around each point of the grid."
                          : methods.at(static_cast<int>(result.others));
  if (slice.chart->mirrors().size() > 1) {
    result.method += " Components with the same priors can trade labels, so each mode appears under every labelling.";
  }
}

void judge(const Slice& slice, bool counted, Landscape& result) {
  if (!(result.error < error_limit)) {
    result.converged = false;
    result.problems.push_back(
        {"integration", fmt::format("The densities may be off by {:.0f}% of their peak. Use fewer points, fewer "
                                    "components, or priors with lighter tails.",
                                    100 * result.error)});
  }
  const Member top = std::ranges::max(slice.shapes, {}, &Member::weight);
  for (const Index axis : {0, 1}) {
    const GridAxis& grid = axis == 0 ? result.x : result.y;
    const Units units = slice.chart->units(axis);
    const double sd = top.factor.row(axis).norm();
    const double width = units.value(top.mean[axis] + sd) - units.value(top.mean[axis] - sd);
    if (counted || grid.values[1] - grid.values[0] < width) continue;
    result.problems.push_back({"coarse-grid",
                               fmt::format("A peak of the posterior is narrower in {} than the grid's step, so the "
                                           "grid may miss it. Narrow the range, or use more --points.",
                                           grid.name),
                               true});
    if (result.posterior.mass_in_window > 1.01) result.posterior.mass_in_window = unknown;
    return;
  }
  if (result.posterior.mass_in_window > 0.1) return;
  result.problems.push_back({"outside-window",
                             fmt::format("Most of the posterior lies outside the grid. Move the ranges, or let --axis "
                                         "'{}' --axis '{}' choose them.",
                                         result.x.name, result.y.name),
                             true});
}

}  // namespace

Landscape landscape(const Data& data, const Options& options, const LandscapeOptions& how) {
  check_options(options);
  if (options.k_max.value_or(options.k) != options.k) throw InputError("a landscape is of one model: give a single -k");
  if (how.points < 2 || how.points > most_axis_points) {
    throw InputError(fmt::format("--points must lie between 2 and {}, not {}", most_axis_points, how.points));
  }
  const Observations seen = observe(data, options);
  const Model model = make_model(*seen.family, seen.columns, options, options.k);
  const std::vector<AxisRequest> axes = read_axes(model, how.axes);
  if (model.dimension() < 2) throw InputError("a landscape needs two free parameters, and this model has fewer");
  if (axes.size() != 2) throw InputError("give --axis twice, once for x and once for y, or not at all");
  const Chart chart(model, axes);

  Landscape result;
  result.family = model.family->name;
  result.k = model.components;
  for (const ColumnFacts& column : seen.columns) result.columns.push_back(column.name);
  result.priors = model.prior_text;
  result.observations = seen.count;
  result.rows_skipped = seen.skipped;

  const int threads = thread_count(options.threads);
  const std::uint64_t key = mix_key(0, options.seed);
  const Digest stand_ins = digest(seen, threads);
  const Ladder ladder(seen, stand_ins, model, options, threads);
  Slice posterior = slice_of({ladder.reference(), &stand_ins, key, threads}, chart, options);
  std::optional<Fit> fit;
  if (posterior.shapes.empty()) {
    fit = guide_by_a_fit(data, options, posterior);
    result.converged = fit->converged;
    result.problems = fit->problems;
  } else if (const auto improper = find_impropriety(model)) {
    throw InputError(improper->message);
  }
  RowSet no_rows;
  no_rows.shape.features = seen.rows.shape.features;
  const Digest no_stand_ins;
  Slice prior = slice_of({{&model, &no_rows}, &no_stand_ins, key, threads}, chart, options);
  if (fit) prior.wanted_error = 1e-4;

  result.x = grid_axis(posterior, fit, axes, 0, how.points);
  result.y = grid_axis(posterior, fit, axes, 1, how.points);
  const double prior_error = fill_surface(prior, result.x, result.y, key, result.prior);
  result.error = fill_surface(posterior, result.x, result.y, key, result.posterior);
  const bool counted = fit && !(result.error < error_limit / 2) && count_draws(*fit, chart, result);
  result.error = std::max(result.error, prior_error);
  describe_method(posterior, axes, counted, result);
  judge(posterior, counted, result);
  return result;
}

}  // namespace manychain
