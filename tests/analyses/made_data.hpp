// Data with the exact shape of a mixture, so that no test depends on a lucky sample.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "host/model/law.hpp"
#include "manychain/data.hpp"

namespace manychain {

struct Cluster {
  int count;
  double mean, sd;
};

/// Each cluster's values are evenly spaced quantiles of its normal distribution.
inline Data clusters(const std::vector<Cluster>& all) {
  Data data;
  std::vector<double>& values = data.columns.emplace_back(Column{"y", {}}).values;
  for (const auto& [count, mean, sd] : all) {
    for (int i = 0; i < count; ++i)
      values.push_back(law_quantile({Distribution::normal, {mean, sd}}, (i + 0.5) / count));
  }
  return data;
}

inline Data data_of(std::vector<Column> columns) {
  Data data;
  data.columns = std::move(columns);
  return data;
}

inline double normal_density(double x, double mean, double sd) {
  return std::exp(-0.5 * std::pow((x - mean) / sd, 2)) / (sd * std::sqrt(2 * std::numbers::pi));
}

}  // namespace manychain
