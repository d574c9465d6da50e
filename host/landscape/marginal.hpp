// The density of two coordinates, with the others integrated out.
#pragma once

#include "host/landscape/chart.hpp"
#include "manychain/options.hpp"

namespace manychain {

/// An unnormalised density over some of a chart's coordinates, the two axes first. The rest are independent of these,
/// and stay where `base` has them.
struct Slice {
  Target target;
  const Chart* chart = nullptr;
  Eigen::RowVectorXd base = {};
  std::vector<Eigen::Index> free = {};
  Eigen::MatrixXd order = {};       ///< If not empty, as from `Chart::order_of_others`: the density is 0 out of order.
  std::vector<Member> shapes = {};  ///< Where the mass lies, over the free coordinates.
  double wanted_error = 1e-8;       ///< Of a quadrature.
  int threads = 1;
  Progress progress = {};

  [[nodiscard]] Eigen::Index others() const { return std::ssize(free) - 2; }
  /// On the calling thread.
  [[nodiscard]] Eigen::ArrayXd log_density(const States& points) const;
  /// How many evaluations take about a second of one core.
  [[nodiscard]] double affordable() const;
  /// Calls `body(first, count)` for runs of `size` indices below `total`, on all threads, and reports progress.
  void in_runs(Eigen::Index total, Eigen::Index size,
               const std::function<void(Eigen::Index, Eigen::Index)>& body) const;
};

/// Where to find the density.
struct Sites {
  States coordinates;  ///< [site, axis]
  Eigen::ArrayXd log_jacobian;
};

struct SiteDensities {
  Eigen::ArrayXd log_density;  ///< Normalised, in the data's units.
  Eigen::ArrayXd error;        ///< Relative.
  double shared_error = 0;     ///< That of the normaliser.
};

/// For at most one other coordinate.
SiteDensities by_quadrature(const Slice& slice, const Sites& sites);
SiteDensities by_sampling(const Slice& slice, const Sites& sites, std::uint64_t key);

/// Of no values, or none above it, minus infinity.
double log_sum_exp(const Eigen::ArrayXd& values);

}  // namespace manychain
