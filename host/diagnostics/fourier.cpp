// Lagged products of long, slowly mixing sequences, by Eigen's Fourier transform.
#include <algorithm>
#include <bit>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "host/diagnostics/sequences.hpp"

namespace manychain::diagnostics {

std::vector<double> all_lagged_products(Sequences sequences) {
  // Padding to twice the length keeps products from wrapping round. The summed power spectra need only one inverse.
  std::vector<double> padded(std::bit_ceil(2 * sequences.length));
  std::vector<std::complex<double>> spectrum(padded.size() / 2 + 1);
  std::vector<std::complex<double>> power(spectrum.size());
  const auto points = static_cast<Eigen::Index>(padded.size());
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  for (std::size_t sequence = 0; sequence < sequences.count; ++sequence) {
    for (std::size_t t = 0; t < sequences.length; ++t) padded[t] = sequences.values[t * sequences.count + sequence];
    fft.fwd(spectrum.data(), padded.data(), points);
    for (std::size_t i = 0; i < power.size(); ++i) power[i] += std::norm(spectrum[i]);
  }
  fft.inv(padded.data(), power.data(), points);
  padded.resize(sequences.length);
  return padded;
}

}  // namespace manychain::diagnostics
