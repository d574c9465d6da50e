// A rough quantile, for decisions inside a run.
#pragma once

#include <Eigen/Core>
#include <algorithm>

namespace manychain {

/// Of up to about 2,000 of the values, evenly spaced.
template <class Values>
typename Values::Scalar quantile_of(const Eigen::DenseBase<Values>& values, double share) {
  const Eigen::Index stride = (values.size() / 2048) | 1;
  Eigen::Array<typename Values::Scalar, Eigen::Dynamic, 1> some = values(Eigen::seq(0, Eigen::last, stride));
  const auto place = some.begin() + static_cast<Eigen::Index>(share * static_cast<double>(some.size() - 1));
  std::nth_element(some.begin(), place, some.end());
  return *place;
}

}  // namespace manychain
