// Vectorised sums over sequences, and the statistics that follow from them.
#include "host/diagnostics/sequences.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/support/vectorised.hpp"

namespace manychain::diagnostics {
namespace {

/// About where a Fourier transform of everything costs as much as the lags taken so far.
constexpr std::size_t most_direct_lags = 1024;

MANYCHAIN_VECTORISED void add_rows(const float* values, std::size_t count, std::size_t length,
                                   double* __restrict sums) {
  for (std::size_t position = 0; position < length; ++position, values += count) {
    for (std::size_t i = 0; i < count; ++i) sums[i] += values[i];
  }
}

MANYCHAIN_VECTORISED void subtract_from_rows(float* __restrict values, std::size_t count, std::size_t length,
                                             const float* row) {
  for (std::size_t position = 0; position < length; ++position, values += count) {
    for (std::size_t i = 0; i < count; ++i) values[i] -= row[i];
  }
}

/// The dot products of `early` with `late`, `late + stride` and so on. Each lane adds a few terms in single precision.
MANYCHAIN_VECTORISED std::array<double, Sequences::lags_at_once> dot_products(const float* early, const float* late,
                                                                              std::size_t size, std::size_t stride) {
  constexpr std::size_t lags = Sequences::lags_at_once;
  constexpr std::size_t lanes = Sequences::lanes;
  constexpr std::size_t block = 16 * lanes;
  std::array<std::array<double, lanes>, lags> totals{};
  for (std::size_t start = 0; start < size; start += block) {
    std::array<std::array<float, lanes>, lags> sums{};
    for (std::size_t i = start; i < std::min(size, start + block); i += lanes) {
#pragma GCC unroll 4
      for (std::size_t lag = 0; lag < lags; ++lag) {
#pragma omp simd
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          sums[lag][lane] += early[i + lane] * late[i + lag * stride + lane];
        }
      }
    }
#pragma GCC unroll 4
    for (std::size_t lag = 0; lag < lags; ++lag) {
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) totals[lag][lane] += sums[lag][lane];
    }
  }
  std::array<double, lags> products{};
  for (std::size_t lag = 0; lag < lags; ++lag) products[lag] = std::reduce(totals[lag].begin(), totals[lag].end());
  return products;
}

}  // namespace

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double sample_variance(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double mean = mean_of(values);
  const auto square = [mean](double value) { return (value - mean) * (value - mean); };
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), square) /
         static_cast<double>(values.size() - 1);
}

std::vector<double> sequence_means(Sequences sequences, std::size_t first, std::size_t length) {
  std::vector<double> means(sequences.count);
  add_rows(sequences.values + first * sequences.count, sequences.count, length, means.data());
  for (double& mean : means) mean /= static_cast<double>(length);
  return means;
}

void centre(Sequences sequences, std::span<const double> centres) {
  const std::vector<float> row(centres.begin(), centres.end());
  subtract_from_rows(sequences.values, sequences.count, sequences.length, row.data());
  std::fill(sequences.values + sequences.size(), sequences.values + sequences.padded_size(), 0.0F);
}

std::array<double, Sequences::lags_at_once> lagged_products(Sequences sequences, std::size_t first_lag) {
  const std::size_t offset = first_lag * sequences.count;
  return dot_products(sequences.values, sequences.values + offset, sequences.size() - offset, sequences.count);
}

Mixing::Mixing(Sequences sequences) : sequences_(sequences), means_(sequence_means(sequences, 0, sequences.length)) {
  centre(sequences, means_);
  const auto first = lagged_products(sequences, 0);
  products_.assign(first.begin(), first.end());
  within_ = products_[0] / static_cast<double>(sequences.size() - sequences.count);
  pooled_ = products_[0] / static_cast<double>(sequences.size()) + sample_variance(means_);
}

double Mixing::rhat() const { return std::sqrt(pooled_ / within_); }

double Mixing::autocorrelation(std::size_t lag) {
  if (lag >= products_.size() && lag >= most_direct_lags) products_ = all_lagged_products(sequences_);
  while (lag >= products_.size()) {
    const auto more = lagged_products(sequences_, products_.size());
    products_.insert(products_.end(), more.begin(), more.end());
  }
  return 1 - (within_ - products_[lag] / static_cast<double>(sequences_.size())) / pooled_;
}

double Mixing::ess() {
  const auto size = static_cast<double>(sequences_.size());
  if (pooled_ == 0) return size;  // An empty tail sets no limit.
  double even = 1;
  double pair = even + autocorrelation(1);
  double least_pair = std::numeric_limits<double>::infinity();
  double time = -1;
  std::size_t lag = 2;
  for (; lag + 2 < sequences_.length && pair > 0; lag += 2) {
    least_pair = std::min(least_pair, pair);
    time += 2 * least_pair;
    even = autocorrelation(lag);
    pair = even + autocorrelation(lag + 1);
  }
  if (even > 0 || pair >= 0) time += even;
  return size / std::max(time, 1 / std::log10(size));
}

}  // namespace manychain::diagnostics
