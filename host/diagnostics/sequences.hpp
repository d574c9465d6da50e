// Sequences that lie side by side, such as half-chains: their moments, lagged products, R-hat and effective size.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace manychain::diagnostics {

/// A view of values in the order [position][sequence], so that loops run across sequences and a lag is one offset.
/// The values are of order 1 and sums are carried in double, which keeps results within 1e-7 of exact.
struct Sequences {
  float* values = nullptr;  ///< With room for `padded_size()`.
  std::size_t count = 0;
  std::size_t length = 0;

  static constexpr std::size_t lags_at_once = 4;
  static constexpr std::size_t lanes = 16;

  [[nodiscard]] std::size_t size() const { return count * length; }
  /// Products run past the end, into zeros.
  [[nodiscard]] std::size_t padded_size() const { return count * (length + lags_at_once) + lanes; }
};

/// The variance with n - 1 in its denominator; 0 for a single value.
double sample_variance(std::span<const double> values);
double mean_of(std::span<const double> values);

/// Each sequence's mean over `length` positions from `first`.
std::vector<double> sequence_means(Sequences sequences, std::size_t first, std::size_t length);

/// Takes each sequence's centre off it, and zeroes the padding.
void centre(Sequences sequences, std::span<const double> centres);

/// For the lags from `first_lag`, the sum of x[t] x[t + lag] over all positions of centred sequences.
std::array<double, Sequences::lags_at_once> lagged_products(Sequences sequences, std::size_t first_lag);

/// The same for every lag, at a cost of n log n.
std::vector<double> all_lagged_products(Sequences sequences);

/// How well sequences have mixed, after Vehtari and others (2021).
class Mixing {
 public:
  /// Centres the sequences, which must then stay as they are while `ess` may be called.
  explicit Mixing(Sequences sequences);

  [[nodiscard]] const std::vector<double>& means() const { return means_; }
  [[nodiscard]] double rhat() const;
  /// By Geyer's initial monotone sequence, with ArviZ 0.23's rules at its end.
  [[nodiscard]] double ess();

 private:
  /// Lags are computed as they are asked for, since the sequence usually ends within a few.
  double autocorrelation(std::size_t lag);

  Sequences sequences_;
  std::vector<double> means_;
  std::vector<double> products_;
  double within_ = 0;
  double pooled_ = 0;
};

}  // namespace manychain::diagnostics
