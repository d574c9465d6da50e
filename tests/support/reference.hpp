// Slow, plain mixture arithmetic in the data's own units, which shares nothing with the kernels, and made-up data.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "manychain/data.hpp"

namespace manychain::reference {

inline double normal_log_density(double y, double mu, double sigma) {
  return -0.5 * std::pow((y - mu) / sigma, 2) - std::log(sigma) - 0.5 * std::log(2 * std::numbers::pi);
}

inline double poisson_log_density(double y, double rate) { return y * std::log(rate) - rate - std::lgamma(y + 1); }

inline double log_sum_exp(const std::vector<double>& terms) {
  const double top = *std::ranges::max_element(terms);
  double sum = 0;
  for (const double term : terms) sum += std::exp(term - top);
  return top + std::log(sum);
}

/// For each column, a mean and an sd, or a Poisson rate alone.
struct Component {
  double log_weight = 0;
  std::vector<double> parameters;
};

inline double log_likelihood(const Data& data, const std::vector<Component>& components) {
  const bool poisson = components[0].parameters.size() == data.columns.size();
  std::vector<double> terms(components.size());
  double sum = 0;
  for (std::size_t row = 0; row < data.columns[0].values.size(); ++row) {
    for (std::size_t k = 0; k < components.size(); ++k) {
      const std::vector<double>& own = components[k].parameters;
      terms[k] = components[k].log_weight;
      for (std::size_t c = 0; c < data.columns.size(); ++c) {
        const double y = data.columns[c].values[row];
        terms[k] += poisson ? poisson_log_density(y, own[c]) : normal_log_density(y, own[2 * c], own[2 * c + 1]);
      }
    }
    sum += (data.counts ? data.counts->values[row] : 1) * log_sum_exp(terms);
  }
  return sum;
}

/// An sd of 0 stands for Poisson counts.
struct Cluster {
  int count = 0;
  double mean = 0;
  double sd = 0;
};

inline std::vector<double> simulate(const std::vector<Cluster>& clusters, unsigned seed = 1) {
  std::mt19937_64 engine(seed);
  std::vector<double> values;
  for (const auto& [count, mean, sd] : clusters) {
    for (int i = 0; i < count; ++i) {
      values.push_back(sd > 0 ? std::normal_distribution<>(mean, sd)(engine)
                              : std::poisson_distribution<>(mean)(engine));
    }
  }
  return values;
}

inline Data column(std::vector<double> values) {
  Data data;
  data.columns.push_back({"y", std::move(values)});
  return data;
}

}  // namespace manychain::reference
