// Coordinates for a model's states in which chosen parameters come first.
#include "host/landscape/chart.hpp"

#include <algorithm>
#include <numeric>

#include "host/model/entries.hpp"

namespace manychain {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

ArrayXd log_sum(const ArrayXd& a, const ArrayXd& b) { return a.max(b) + (1 + (-(a - b).abs()).exp()).log(); }

template <class Value>
void append_once(std::vector<Value>& list, Value value) {
  if (std::ranges::find(list, value) == list.end()) list.push_back(value);
}

State exchanged(const Model& model, State state, std::span<const int> from) {
  const Parts parts = parts_of(model, std::move(state));
  Parts moved;
  for (const Index k : from) {
    moved.insert(moved.end(), parts.begin() + k * model.part_size(), parts.begin() + (k + 1) * model.part_size());
  }
  return state_of(model, std::move(moved));
}

}  // namespace

Chart::Chart(const Model& model, std::span<const AxisRequest> axes) : model_(model), axes_(axes.begin(), axes.end()) {
  for (const AxisRequest& axis : axes) {
    const bool weight = axis.slot == weight_slot;
    if (weight) sticks_.push_back(axis.component);
    columns_.push_back(weight ? weight_axes_++ : model.source[axis.component * model.slots + axis.slot]);
    if (weight || !is_shared(model, axis.slot)) append_once(shown_, axis.component);
  }
  for (Index k = 0; k < model.components; ++k) append_once(sticks_, k);
  for (Index column = 0; column < model.dimension(); ++column) append_once(columns_, column);
}

States Chart::points(States states) const {
  if (weight_axes_ > 0) {
    Eigen::ArrayXXd logs = Eigen::ArrayXXd::Zero(states.rows(), model_.components);
    logs.leftCols(model_.log_ratios) = states.leftCols(model_.log_ratios);
    const ArrayXd last = logs.col(sticks_.back());
    ArrayXd later = last;
    for (Index j = model_.log_ratios; j-- > 0;) {
      states.col(j) = logs.col(sticks_[j]) - (j < weight_axes_ ? later : last);
      later = log_sum(later, logs.col(sticks_[j]));
    }
  }
  States points(states.rows(), states.cols());
  for (Index i = 0; i < points.cols(); ++i) points.col(i) = states.col(columns_[i]);
  return points;
}

States Chart::states(const States& points) const {
  States states(points.rows(), points.cols());
  for (Index i = 0; i < points.cols(); ++i) states.col(columns_[i]) = points.col(i);
  if (weight_axes_ == 0) return states;
  Eigen::ArrayXXd logs = Eigen::ArrayXXd::Zero(states.rows(), model_.components);
  ArrayXd later = ArrayXd::Zero(states.rows());
  for (Index j = model_.log_ratios; j-- > 0;) {
    logs.col(sticks_[j]) = states.col(j);
    if (j < weight_axes_) logs.col(sticks_[j]) += later;
    if (j > 0) later = log_sum(later, logs.col(sticks_[j]));
  }
  for (Index k = 0; k < model_.log_ratios; ++k) states.col(k) = logs.col(k) - logs.col(model_.log_ratios);
  return states;
}

Range Chart::bounds(Index column) const {
  const Index at = columns_[column] - model_.log_ratios;
  return at < 0 ? Range{-kernels::infinity, kernels::infinity}
                : Range{model_.priors[at].lower, model_.priors[at].upper};
}

Units Chart::units(std::size_t axis) const {
  return axes_[axis].slot == weight_slot ? Units{Link::logit} : axes_[axis].quantity->units;
}

Chart::Placed Chart::place(std::span<const double> values, double depth) const {
  Placed placed{Eigen::RowVectorXd(std::ssize(values))};
  double left = 1;  // of the weight
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Units own = units(i);
    const bool weight = axes_[i].slot == weight_slot;
    const double share = std::abs(values[i] / left - 1) < 1e-12 ? 1 : values[i] / left;
    double u = own.coordinate(weight ? share : values[i]);
    const auto [low, high] = bounds(i);
    for (const auto& [edge, inward] : {std::pair(low, 1.0), std::pair(high, -1.0)}) {
      const double size = std::max(1.0, std::abs(edge));
      if (std::isinf(edge) ? u != edge : !(std::abs(u - edge) < 1e-13 * size)) continue;
      u = std::isinf(edge) ? -inward * depth : edge + inward * size * std::exp(-depth);
      placed.on_edge = true;
    }
    placed.outside = placed.outside || !(u > low && u < high);
    placed.coordinates[i] = u;
    placed.log_jacobian -= std::log(own.scale) + own.log_slope(u) + (weight ? std::log(left) : 0);
    if (weight) left *= own.value(-u);
  }
  return placed;
}

int Chart::group_of(int component) const {
  while (model_.previous[component] >= 0) component = model_.previous[component];
  return component;
}

std::vector<std::vector<int>> Chart::mirrors() const {
  std::vector<std::vector<int>> ways = {std::vector<int>(model_.components, -1)};
  std::vector<int> order = shown_;
  for (int k = 0; k < model_.components; ++k) append_once(order, k);
  for (std::size_t turn = 0; turn < order.size(); ++turn) {
    std::vector<std::vector<int>> longer;
    for (const std::vector<int>& way : ways) {
      for (int from = 0; from < model_.components; ++from) {
        if (group_of(from) != group_of(order[turn]) || std::ranges::count(way, from) > 0) continue;
        longer.emplace_back(way)[order[turn]] = from;
        if (turn >= shown_.size()) break;
      }
    }
    ways = std::move(longer);
  }
  return ways;
}

std::size_t Chart::quantity_on(std::size_t axis, std::span<const int> way) const {
  const AxisRequest& own = axes_[axis];
  const int component = own.slot != weight_slot && is_shared(model_, own.slot) ? own.component : way[own.component];
  const int part = component * model_.part_size() + 1 + own.slot;
  return std::ranges::find(model_.quantities, part, &Quantity::part) - model_.quantities.begin();
}

std::vector<Member> Chart::shapes(std::span<const Member> members, bool mirrored) const {
  std::vector<std::vector<int>> ways = {std::vector<int>(model_.components)};
  std::iota(ways[0].begin(), ways[0].end(), 0);
  if (mirrored) ways = mirrors();
  const Index dimension = model_.dimension();
  std::vector<Member> found;
  for (const Member& member : members) {
    // The mean, and the mean plus each column of the factor: the map is linear but for weights on the axes.
    States corners(dimension + 1, dimension);
    corners.rowwise() = member.mean.transpose();
    corners.bottomRows(dimension) += member.factor.transpose();
    for (const std::vector<int>& way : ways) {
      std::vector<State> moved;
      for (Index row = 0; row <= dimension; ++row) moved.push_back(exchanged(model_, state_at(corners, row), way));
      const States image = points(states_from(moved));
      found.push_back(
          {member.weight, image.row(0), cholesky(gram(image.bottomRows(dimension).rowwise() - image.row(0)))});
    }
  }
  return found;
}

Eigen::MatrixXd Chart::order_of_others(std::span<const double> key) const {
  const auto is_shown = [&](int k) { return std::ranges::count(shown_, k) > 0; };
  Eigen::MatrixXd gaps = Eigen::MatrixXd::Zero(model_.dimension(), model_.components);
  for (int k = 0; k < model_.components; ++k) {
    int before = model_.previous[k];
    while (before >= 0 && is_shown(before)) before = model_.previous[before];
    if (before < 0 || is_shown(k)) continue;
    for (const auto& [component, sign] : {std::pair(k, 1), std::pair(before, -1)}) {
      if (component < model_.log_ratios) gaps(component, k) += sign * key[0];
      for (int slot = 0; slot < model_.slots; ++slot) {
        const int source = model_.source[component * model_.slots + slot];
        if (source >= 0) gaps(source, k) += sign * key[1 + slot];
      }
    }
  }
  return gaps;
}

Member moments_of(const States& states, double weight) {
  const Eigen::RowVectorXd mean = states.colwise().mean();
  return {weight, mean, cholesky(gram(states.rowwise() - mean) / static_cast<double>(states.rows()))};
}

}  // namespace manychain
