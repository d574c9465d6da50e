// Coordinates for a model's states in which chosen parameters come first, each with a coordinate of its own.
#pragma once

#include "host/landscape/axis.hpp"
#include "host/sampler/member.hpp"

namespace manychain {

/// A weight on an axis takes the logit of its share of what the earlier ones leave. That map from the log-ratios is
/// triangular with ones on its diagonal, so a point has the same density as its state.
class Chart {
 public:
  Chart(const Model& model, std::span<const AxisRequest> axes);

  [[nodiscard]] States points(States states) const;
  [[nodiscard]] States states(const States& points) const;
  /// Of a coordinate, under its prior.
  [[nodiscard]] Range bounds(Eigen::Index column) const;
  /// Of an axis. For a weight after another, they give its share of what is left.
  [[nodiscard]] Units units(std::size_t axis) const;

  struct Placed {
    Eigen::RowVectorXd coordinates;
    double log_jacobian = 0;  ///< Turns a density of the coordinates into one of the values.
    bool outside = false;     ///< Of the prior's support.
    bool on_edge = false;
  };
  /// The axes' coordinates for values in the data's units. A value on the edge of the support moves e^-depth inward.
  [[nodiscard]] Placed place(std::span<const double> values, double depth) const;

  /// The ellipsoids in these coordinates. With `mirrored`, once for each way to bring exchangeable components onto the
  /// axes, the others keeping their order.
  [[nodiscard]] std::vector<Member> shapes(std::span<const Member> members, bool mirrored) const;
  /// For each such way, the component that each one takes its values from.
  [[nodiscard]] std::vector<std::vector<int>> mirrors() const;
  /// The place among the model's quantities of the one that such a way brings onto an axis.
  [[nodiscard]] std::size_t quantity_on(std::size_t axis, std::span<const int> way) const;
  /// Exchangeable components on no axis are in the key's order where state times this matrix has no negative entry.
  [[nodiscard]] Eigen::MatrixXd order_of_others(std::span<const double> key) const;

 private:
  [[nodiscard]] int group_of(int component) const;

  const Model& model_;
  std::vector<AxisRequest> axes_;
  std::vector<int> shown_;            ///< The components that have a parameter of their own on an axis.
  std::vector<Eigen::Index> sticks_;  ///< All components, those with a weight on an axis first.
  Eigen::Index weight_axes_ = 0;
  std::vector<Eigen::Index> columns_;  ///< For each coordinate, its place in a state.
};

/// The mean and covariance of the rows.
Member moments_of(const States& states, double weight);

}  // namespace manychain
