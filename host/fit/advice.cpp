// Problems that lie in the model and the data, not in the chains.
#include "host/fit/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/cpu/helpers.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

double quantile_of(const States& sample, Index coordinate, double share) {
  Eigen::VectorXd values = sample.col(coordinate).head(std::min<Index>(sample.rows(), 4096));
  const auto place = values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

const ColumnFacts& column_of(const Model& model, const Coordinate& coordinate) {
  return model.columns[coordinate.slot / model.column_slots()];
}

/// The power p for which a scale's prior density in log sigma falls as sigma^p near 0, if it falls no faster.
std::optional<double> power_at_zero(const kernels::Prior<double>& prior) {
  using enum kernels::Shape;
  if (std::isfinite(prior.lower) || prior.argument != kernels::Argument::exponential) return std::nullopt;
  if (prior.power > 0) return prior.shape == inv_gamma ? std::nullopt : std::optional(prior.slope);
  if (prior.shape == student) return prior.slope - 2 * prior.a * prior.power;
  return prior.shape == inv_gamma ? std::optional(prior.slope) : std::nullopt;
}

/// A component on m tied rows has likelihood sigma^-m, and its location, if free, a range in proportion to sigma.
/// Under Richardson and Green's prior, j components that shrink together pay sigma^(4 (K - j) + 2 g).
bool diverges(const Model& model, std::size_t index) {
  const Coordinate& coordinate = model.coordinates[index];
  const Profile& profile = column_of(model, coordinate).profile;
  const auto& prior = model.priors[index];
  const auto owner = std::ranges::find(model.source, model.log_ratios + static_cast<int>(index));
  const bool free_location = owner[-1] >= 0;
  const std::size_t part = (owner - model.source.begin()) / model.slots * model.part_size() + coordinate.slot;
  const double known_location = model.units(coordinate.slot - 1).value(model.known[part]);
  // Unless components can cover every value, one of them must stay wide.
  const bool all_can_shrink = profile.distinct <= static_cast<std::size_t>(model.components);
  if ((model.equal_scale || model.components == 1) && !all_can_shrink) return false;
  const bool together = model.equal_scale || prior.shape == kernels::Shape::shared_rate;
  const int most = !together ? 1 : all_can_shrink ? model.components : model.components - 1;
  double gain = 0;
  int shrunk = 0;
  for (const Tie& tie : profile.ties) {
    if (shrunk == most || (!free_location && std::abs(tie.value - known_location) > 1e-12 * std::abs(tie.value)))
      continue;
    gain += tie.count - (free_location ? 1 : 0);
    ++shrunk;
  }
  if (prior.shape == kernels::Shape::shared_rate) {
    return gain >= 4 * (model.equal_scale ? 0 : model.components - most) + 2 * SharedRate::shape;
  }
  const std::optional<double> power = power_at_zero(prior);
  return power && shrunk > 0 && gain >= *power;
}

std::string name_ties(const ColumnFacts& column) {
  const Tie& tie = column.profile.ties[0];
  return fmt::format("Column '{}' has tied values: {} occurs {} times", column.name, tie.value, tie.count);
}

std::string suggest_rounding(const ColumnFacts& column) {
  const double step = column.profile.scale.resolution;
  return fmt::format("If the values are rounded, say so with --rounded {}",
                     step > 0 ? fmt::format("{}", step) : "STEP");
}

void advise_on_ties(const Fitting& run, const States& sample, std::vector<Problem>& problems) {
  const Model& model = run.model;
  for (std::size_t i = 0; i < model.coordinates.size(); ++i) {
    const Coordinate& coordinate = model.coordinates[i];
    const ColumnFacts& column = column_of(model, coordinate);
    if (model.parameter(coordinate.slot).spread != 1 || column.profile.ties.empty()) continue;
    const double commonest = column.profile.ties[0].count;
    const double narrow = coordinate.units.value(quantile_of(sample, model.log_ratios + Index(i), 0.05));
    if (commonest < 4 ||
        (commonest < 0.05 * run.search.target.rows->shape.observations && narrow > column.profile.scale.resolution)) {
      continue;
    }
    const double floor = coordinate.units.value(model.priors[i].lower);
    problems.push_back(
        {"ties",
         fmt::format("{}. A narrow component may reflect them and not a cluster{}. {}.", name_ties(column),
                     floor > 0 ? fmt::format("; the prior keeps sigma above {:.4g}", floor) : "",
                     suggest_rounding(column)),
         true});
    return;
  }
}

/// Draws pile up at an edge if they reach it, as a half-normal or steeper does, and keep to a small part of the prior.
void advise_on_bounds(const Model& model, const States& sample, std::vector<Problem>& problems) {
  std::string named;
  for (std::size_t i = 0; i < model.coordinates.size(); ++i) {
    const Coordinate& coordinate = model.coordinates[i];
    for (const bool upper : {false, true}) {
      const double bound = upper ? model.priors[i].upper : model.priors[i].lower;
      if (!coordinate.chosen || !std::isfinite(bound)) continue;
      const auto distance = [&](double u) {
        return std::abs(coordinate.units.value(u) - coordinate.units.value(bound));
      };
      const auto drawn = [&](double share) {
        return distance(quantile_of(sample, model.log_ratios + Index(i), upper ? 1 - share : share));
      };
      if (drawn(0.05) > 0.1 * drawn(0.95) || drawn(0.5) > 0.5 * distance(coordinate.quantile(0.5))) continue;
      named += fmt::format("{}{} at {:.6g}", named.empty() ? "" : ", ", coordinate.name, coordinate.units.value(bound));
    }
  }
  if (named.empty()) return;
  problems.push_back({"prior-bound",
                      fmt::format("Draws pile up at the edge of a prior: {}. The data want values beyond it, so widen "
                                  "the prior unless the bound is certain.",
                                  named),
                      true});
}

/// The correlation of two columns' residuals from their components, at the main mode.
void advise_on_correlation(const Fitting& run, std::vector<Problem>& problems) {
  const Model& model = run.model;
  const RowSet& rows = run.search.digest->thinned ? *run.search.digest->thinned : *run.search.target.rows;
  const Index columns = std::ssize(model.columns);
  const auto count = static_cast<Index>(rows.size());
  if (columns < 2 || count < 10 || model.family->axis != Axis::real) return;
  States state = states_from({&run.modes.peaks[0].state, 1});
  Task task = Target{&model, &rows}.task();
  Evaluation unused;
  attach(task, state, unused);
  Eigen::ArrayXXd shares(model.components, count);
  component_log2_terms(task.job, shares.data(), 1);
  shares = ((shares.rowwise() - shares.colwise().maxCoeff()) * kernels::ln2).exp().eval();
  Eigen::MatrixXd values(count, columns);
  for (Index row = 0; row < count; ++row) {
    shares.col(row) *= rows.weight(row) / shares.col(row).sum();
    for (Index c = 0; c < columns; ++c) values(row, c) = rows.value(row, c);
  }
  Eigen::MatrixXd pooled = Eigen::MatrixXd::Zero(columns, columns);
  for (const auto& held : shares.matrix().rowwise()) {
    const Eigen::MatrixXd centred = values.rowwise() - held * values / (held.sum() + 1e-9);
    const Eigen::MatrixXd scatter = centred.transpose() * held.asDiagonal() * centred;
    const Eigen::VectorXd inverse = (scatter.diagonal().array() + 1e-12).rsqrt();
    pooled += held.sum() / shares.sum() * inverse.asDiagonal() * scatter * inverse.asDiagonal();
  }
  pooled.diagonal().setZero();
  Index a = 0;
  Index b = 0;
  if (pooled.cwiseAbs().maxCoeff(&a, &b) < std::max(0.2, 4 / std::sqrt(static_cast<double>(count)))) return;
  problems.push_back(
      {"correlated",
       fmt::format("Columns '{}' and '{}' are correlated within components ({:.2f}), but this model takes "
                   "them as independent. Consider --family mvnormal.",
                   model.columns[b].name, model.columns[a].name, pooled(a, b)),
       true});
}

}  // namespace

std::optional<Problem> find_impropriety(const Model& model) {
  for (std::size_t i = 0; i < model.coordinates.size(); ++i) {
    const Coordinate& coordinate = model.coordinates[i];
    if (model.parameter(coordinate.slot).spread != 1 || !diverges(model, i)) continue;
    const ColumnFacts& column = column_of(model, coordinate);
    return Problem{"improper",
                   fmt::format("{}. The prior lets {} shrink to 0 on them, so the posterior has infinite mass "
                               "and no draws can represent it. {}; otherwise use a prior that keeps it from 0, "
                               "such as the default.",
                               name_ties(column), coordinate.name, suggest_rounding(column))};
  }
  return std::nullopt;
}

void add_advice(const Fitting& run, const States& sample, std::vector<Problem>& problems) {
  advise_on_ties(run, sample, problems);
  advise_on_bounds(run.model, sample, problems);
  advise_on_correlation(run, problems);
}

}  // namespace manychain
