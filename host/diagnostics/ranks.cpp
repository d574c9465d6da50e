// Exact average ranks from one vectorised sort. Ties are routine and unpredictable, so no loop branches on them.
#include "host/diagnostics/ranks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "host/diagnostics/distributions.hpp"
#include "host/support/sort.hpp"
#include "host/support/vectorised.hpp"

namespace manychain::diagnostics {
namespace {

/// Places in sorted order are random in memory, so they are fetched this many values ahead.
constexpr std::uint32_t lookahead = 48;

/// Writes the normal quantiles of p, p + step, ..., given z, that of p, by Taylor's series in u = (change in p)/φ(z).
MANYCHAIN_VECTORISED void extrapolate_quantiles(double z, double u_step, int count, float* out) {
  const double z2 = z * z;
  const double c2 = z / 2;
  const double c3 = (1 + 2 * z2) / 6;
  const double c4 = z * (7 + 6 * z2) / 24;
  const double c5 = (7 + z2 * (46 + 24 * z2)) / 120;
  for (int i = 0; i < count; ++i) {
    const double u = i * u_step;
    out[i] = static_cast<float>(z + u * (1 + u * (c2 + u * (c3 + u * (c4 + u * c5)))));
  }
}

/// Each word holds a place under `place_mask`, and above it the leading bits of an integer that grows with the value.
/// Taking off `centre` spends those bits on the values' spread, not on their offset. Returns whether all are finite.
MANYCHAIN_VECTORISED bool pack_words(std::span<const double* const> rows, std::size_t chains, double centre,
                                     std::uint64_t place_mask, std::uint64_t* __restrict words) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
  constexpr std::uint64_t exponent_unit = std::uint64_t{1} << 52U;
  std::uint64_t carries = 0;  // Only an exponent of all ones carries into the sign.
  std::uint64_t place = 0;
  for (const double* row : rows) {
    for (std::size_t chain = 0; chain < chains; ++chain, ++place) {
      carries |= (std::bit_cast<std::uint64_t>(row[chain]) & ~sign) + exponent_unit;
      const auto bits = std::bit_cast<std::uint64_t>(row[chain] - centre);
      const std::uint64_t key = bits ^ ((0 - (bits >> 63U)) | sign);
      words[place] = (key & ~place_mask) | place;
    }
  }
  return (carries & sign) == 0;
}

/// Looks values up by place, dividing by multiplication.
class PlaceReader {
 public:
  PlaceReader(const double* const* rows, std::size_t chains)
      : rows_(rows), chains_(chains), reciprocal_((std::uint64_t{1} << 63U) / chains + 1) {}
  const double& operator()(std::uint64_t place) const {
    const auto row = static_cast<std::size_t>(static_cast<__uint128_t>(2 * place) * reciprocal_ >> 64U);
    return rows_[row][place - row * chains_];
  }

 private:
  const double* const* rows_;
  std::size_t chains_;
  std::uint64_t reciprocal_;
};

/// Reads out the values and places of sorted words. Values too close for their keys to tell apart are put in order.
void unpack_words(std::span<std::uint64_t> words, std::uint64_t place_mask, PlaceReader value_at, double* sorted,
                  std::uint32_t* places) {
  double previous = -std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < words.size();) {
    if (i + lookahead < words.size()) __builtin_prefetch(&value_at(words[i + lookahead] & place_mask));
    const std::uint64_t place = words[i] & place_mask;
    const double value = value_at(place);
    if (value < previous) [[unlikely]] {
      const auto other_key = [&](std::uint64_t word) { return (word ^ words[i]) > place_mask; };
      const auto here = words.begin() + static_cast<std::ptrdiff_t>(i);
      const auto first = std::find_if(std::make_reverse_iterator(here), words.rend(), other_key).base();
      std::ranges::sort(first, std::find_if(here, words.end(), other_key), {},
                        [&](std::uint64_t word) { return value_at(word & place_mask); });
      i = static_cast<std::size_t>(first - words.begin());
      previous = -std::numeric_limits<double>::infinity();
      continue;
    }
    places[i] = static_cast<std::uint32_t>(place);
    sorted[i++] = previous = value;
  }
}

/// `condition ? yes : no`, in a form that compilers do not turn into a branch.
template <class Integer>
Integer select(bool condition, Integer yes, Integer no) {
  return no ^ ((yes ^ no) & (Integer{0} - static_cast<Integer>(condition)));
}

/// Gives each place the score of its average rank: one pass finds where each run of ties starts, one where it ends.
/// `value(i)` and `place(i)` are those of the i-th least value.
void scatter_scores(const auto& value, const auto& place, const float* scores, std::span<std::uint32_t> first_tied,
                    float* out) {
  const auto count = static_cast<std::uint32_t>(first_tied.size());
  std::uint32_t first = 0;
  auto previous = value(0);
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto current = value(i);
    first_tied[i] = first = std::max(first, i * static_cast<std::uint32_t>(previous < current));
    previous = current;
  }
  std::uint32_t last = count - 1;
  for (std::uint32_t i = count; i-- > 0;) {
    out[place(i)] = scores[first_tied[i] + last];
    last = std::min(last, (i - 1) | (0U - static_cast<std::uint32_t>(first_tied[i] != i)));
  }
}

/// The bits of doubles that are not negative compare as the doubles do, and sooner.
MANYCHAIN_VECTORISED void write_distances(std::span<const double> values, double median,
                                          std::uint64_t* __restrict distances) {
  for (const double value : values) *distances++ = std::bit_cast<std::uint64_t>(std::abs(value - median));
}

/// Orders an even number of distances whose first half falls and whose second half rises. They are merged from the
/// middle outward and from the ends inward at once; neither merge can run off its side in half of the steps.
void merge_sides(std::span<const std::uint64_t> distances, std::uint32_t* order) {
  const std::size_t count = distances.size();
  std::size_t inner_left = count / 2 - 1;
  std::size_t outer_left = 0;
  for (std::size_t step = 0; step < count / 2; ++step) {
    const std::size_t inner_right = inner_left + 1 + step;
    const bool near_is_left = distances[inner_left] <= distances[inner_right];
    order[step] = static_cast<std::uint32_t>(select(near_is_left, inner_left, inner_right));
    inner_left -= static_cast<std::size_t>(near_is_left);

    const std::size_t outer_right = outer_left + count - 1 - step;
    const bool far_is_left = distances[outer_left] > distances[outer_right];
    order[count - 1 - step] = static_cast<std::uint32_t>(select(far_is_left, outer_left, outer_right));
    outer_left += static_cast<std::size_t>(far_is_left);
  }
}

}  // namespace

Buffer<float> normal_scores(std::size_t count) {
  if (count == 0) return {};
  // Blom's scores: entry e stands for rank r = e/2 + 1, and holds the normal quantile of (r - 3/8) / (count + 1/4).
  Buffer<float> scores(2 * count - 1);
  const double step = 0.5 / (static_cast<double>(count) + 0.25);
  for (std::size_t entry = 0; entry < count;) {
    const double z = normal_quantile((static_cast<double>(entry) + 1.25) * step);
    const double u_step = step * std::sqrt(2 * std::numbers::pi) * std::exp(z * z / 2);
    const double reach = 0.06 / (1 - z);  // The series is then exact to a float.
    const std::size_t run = std::min(count - entry, 1 + static_cast<std::size_t>(reach / u_step));
    extrapolate_quantiles(z, u_step, static_cast<int>(run), &scores[entry]);
    entry += run;
  }
  std::transform(scores.data(), &scores[count - 1], scores.rbegin(), std::negate());
  return scores;
}

bool Ranking::sort(const Draws& draws, std::size_t name) {
  const std::size_t half = draws.draws / 2;
  const std::size_t count = 2 * half * draws.chains;
  middle_.assign(draws.row(half, name), draws.row(half, name) + draws.draws % 2 * draws.chains);
  if (!std::ranges::all_of(middle_, [](double value) { return std::isfinite(value); })) return false;
  sort_values(middle_);

  rows_.resize(2 * half);
  for (std::size_t draw = 0; draw < half; ++draw) {
    rows_[2 * draw] = draws.row(draw, name);
    rows_[2 * draw + 1] = draws.row(draws.draws - half + draw, name);
  }
  words_.resize(count);
  sorted_.resize(count);
  for (auto* buffer : {&places_, &folded_order_, &first_tied_}) buffer->resize(count);
  const std::uint64_t place_mask = std::bit_ceil(count) - 1;
  const double centre = *draws.row(draws.draws - 1, name);
  if (!pack_words(rows_, draws.chains, centre, place_mask, words_.data())) return false;
  sort_values(words_);
  unpack_words(words_, place_mask, PlaceReader(rows_.data(), draws.chains), sorted_.data(), places_.data());
  return true;
}

double Ranking::order_statistic(std::size_t position) const {
  // Bisects on how many of the `position + 1` least values lie in `middle_`.
  const std::size_t wanted = position + 1;
  std::size_t low = wanted - std::min(wanted, sorted_.size());
  for (std::size_t high = std::min(wanted, middle_.size()); low < high;) {
    const std::size_t taken = (low + high) / 2;
    if (middle_[taken] < sorted_[position - taken]) {
      low = taken + 1;
    } else {
      high = taken;
    }
  }
  if (low == 0) return sorted_[position];
  return low == wanted ? middle_[position] : std::max(middle_[low - 1], sorted_[position - low]);
}

double Ranking::quantile(double probability) const {
  // The arithmetic is SciPy's, operation for operation: its rounding decides whether tied values fall in a tail.
  const auto count = static_cast<double>(sorted_.size() + middle_.size());
  if (count == 1) return order_statistic(0);
  const double position = count * probability + (1 - probability);
  const double below = std::floor(std::clamp(position, 1.0, count - 1));
  const double share = std::clamp(position - below, 0.0, 1.0);
  const auto index = static_cast<std::size_t>(below);
  return (1 - share) * order_statistic(index - 1) + share * order_statistic(index);
}

std::size_t Ranking::distinct() const {
  std::size_t count = 1;
  for (std::size_t i = 1; i < sorted_.size(); ++i) count += static_cast<std::size_t>(sorted_[i] != sorted_[i - 1]);
  return count;
}

void Ranking::write_indicator(double limit, float* out) const {
  const auto below = static_cast<std::size_t>(std::ranges::upper_bound(sorted_, limit) - sorted_.begin());
  const std::span<const std::uint32_t> places = places_;
  std::fill_n(out, places.size(), 0.0F);
  for (const std::uint32_t place : 2 * below < places.size() ? places.first(below) : places.subspan(below)) {
    out[place] = 1;
  }
}

void Ranking::write_scores(std::span<const float> scores, float* out) {
  scatter_scores([&](std::size_t i) { return sorted_[i]; }, [&](std::size_t i) { return places_[i]; }, scores.data(),
                 first_tied_, out);
}

void Ranking::write_folded_scores(std::span<const float> scores, float* out) {
  const std::size_t half = sorted_.size() / 2;
  write_distances(sorted_, (sorted_[half - 1] + sorted_[half]) / 2, words_.data());
  merge_sides(words_, folded_order_.data());
  scatter_scores([&](std::size_t i) { return words_[folded_order_[i]]; },
                 [&](std::size_t i) { return places_[folded_order_[i]]; }, scores.data(), first_tied_, out);
}

}  // namespace manychain::diagnostics
