// Rounding to decimal digits, so that a number which the run prints is the number which it uses.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace manychain {

inline double significant(double value, int digits) {
  std::array<char, 32> text{};
  const auto* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, digits - 1).ptr;
  std::from_chars(text.begin(), end, value);
  return value;
}

/// Rounds `value` at the decimal place where `model` has its last of so many significant digits.
inline double rounded_like(double value, double model, int digits) {
  if (value == 0) return 0;
  const double kept = digits + std::floor(std::log10(std::abs(value))) - std::floor(std::log10(model));
  return kept < 1 ? 0 : significant(value, static_cast<int>(std::min(kept, 17.0)));
}

}  // namespace manychain
