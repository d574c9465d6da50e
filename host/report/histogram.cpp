// Bins are chosen from a sample, and then filled in one pass over all rows.
#include "host/report/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/files/data_source.hpp"
#include "host/model/profile.hpp"
#include "host/report/page.hpp"

namespace manychain {
namespace {

constexpr std::size_t sample_rows = 4096;
constexpr double most_bins = 120;

/// 0 for a row that the fit skipped.
double weight_of(const Data& data, std::size_t row) {
  const auto lacks = [row](const Column& column) { return std::isnan(column.values[row]); };
  if (std::ranges::any_of(data.columns, lacks) || (data.counts && lacks(*data.counts))) return 0;
  if ((data.error && lacks(*data.error)) || (data.trials && lacks(*data.trials))) return 0;
  return data.counts ? data.counts->values[row] : 1;
}

double or_else(double end, double open) { return std::isfinite(end) ? end : open; }

/// Without the intervals that have an open end, unless all do: nothing can be drawn beyond a censoring point.
std::vector<double> sorted_positions(const Data& sample, std::size_t column) {
  const std::vector<double> positions = positions_of(sample, column);
  std::vector<std::size_t> rows = ordered_rows(sample, positions, 2 * sample_rows);
  const auto open = [&](std::size_t row) {
    return sample.lower && !std::isfinite(sample.upper->values[row] - sample.lower->values[row]);
  };
  if (!std::ranges::all_of(rows, open)) std::erase_if(rows, open);
  return picked(positions, rows);
}

/// Equal bins over `sorted`, less the values far beyond its central 98%.
std::vector<double> edges_for(const std::vector<double>& sorted, double observations, bool counts, int components) {
  const std::size_t tail = sorted.size() < 50 ? 0 : std::max<std::size_t>(1, sorted.size() / 100);
  const double first = sorted[tail];
  const double last = sorted[sorted.size() - 1 - tail];
  const double reach = first < last ? 0.75 * (last - first) : kernels::infinity;
  const double low = *std::ranges::lower_bound(sorted, first - reach);
  const double high = *(std::ranges::upper_bound(sorted, last + reach) - 1);
  const double wanted = std::clamp((3 + 0.75 * components) * std::cbrt(observations), 12.0, most_bins);
  // A few values that repeat are no lattice.
  const Profile profile = profile_column(sorted, {});
  double step = counts ? 1 : profile.distinct < 0.9 * sorted.size() ? profile.scale.resolution : 0;
  if (low == high && step == 0) step = std::max(1.0, std::abs(low) / 100);

  const double lattice_bins = counts && high - low < 60 ? most_bins : wanted;
  const double width = step > 0 ? step * std::max(1.0, std::round((high - low) / step / lattice_bins))
                                : (high - low) / std::floor(wanted);
  std::vector<double> edges(1 + static_cast<std::size_t>(std::ceil((high - low + step) / width - 1e-6)));
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = low - step / 2 + static_cast<double>(i) * width;
  edges.back() = std::max(edges.back(), high);
  return edges;
}

/// Observations in each of equal bins, then those outside.
std::vector<double> count_values(const Data& data, std::size_t column, const Histogram& histogram) {
  const std::vector<double>& edges = histogram.edges;
  const std::size_t bins = edges.size() - 1;
  const double per_unit = static_cast<double>(bins) / (edges.back() - edges.front());
  const bool plain = data.columns.size() == 1 && !data.counts && !data.error && !data.trials;
  const std::vector<double>& values = data.columns[column].values;
  std::vector<double> counts(bins + 1);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) continue;
    const double value = histogram.logarithmic ? std::log(values[row]) : values[row];
    const bool inside = value >= edges.front() && value <= edges.back();
    const auto bin = inside ? std::min<std::size_t>((value - edges.front()) * per_unit, bins - 1) : bins;
    counts[bin] += plain ? 1 : weight_of(data, row);
  }
  return counts;
}

/// The same for intervals, by Turnbull's iteration: each is shared among the bins that it overlaps, in proportion to
/// their last estimates. Merely dropping censored values would leave the bars too low where those lie. `widen` turns
/// the ends of a range of counts into edges.
std::vector<double> count_intervals(const Data& sample, const std::vector<double>& edges, double widen) {
  const std::size_t bins = edges.size() - 1;
  const auto place = [&](double value) {
    // Bin 0 lies below the edges, and the last above them.
    const double at = 1 + (value - edges.front()) / (edges.back() - edges.front()) * static_cast<double>(bins);
    return value < edges.front() ? 0 : value > edges.back() ? bins + 2.0 : std::min(at, bins + 1 - 1e-6);
  };
  // Where the data cannot tell, an open interval's observations stay outside.
  std::vector<double> counts(bins + 2, 1);
  counts.front() = counts.back() = static_cast<double>(bins);
  for (int round = 0; round < 12; ++round) {
    std::vector<double> next(bins + 2);
    for (std::size_t row = 0; row < sample.rows(); ++row) {
      const double weight = weight_of(sample, row);
      const double from = std::min(place(or_else(sample.lower->values[row], -kernels::infinity) - widen), bins + 1.0);
      const double to = std::max(place(or_else(sample.upper->values[row], kernels::infinity) + widen), from + 1e-9);
      const auto part = [&](std::size_t bin) {
        return counts[bin] * (std::min(to, bin + 1.0) - std::max<double>(from, bin));
      };
      double total = 0;
      for (auto bin = static_cast<std::size_t>(from); bin < to; ++bin) total += part(bin);
      for (auto bin = static_cast<std::size_t>(from); bin < to && total > 0; ++bin)
        next[bin] += weight * part(bin) / total;
    }
    counts = std::move(next);
  }
  counts.back() += counts.front();
  counts.erase(counts.begin());
  return counts;
}

/// A histogram as it was given, less its open bins.
std::vector<double> count_bins(const Data& data, double widen, std::vector<double>& edges) {
  std::vector<double> counts;
  double outside = 0;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    const bool closed = std::isfinite(data.bin_upper->values[row]);
    (closed && !edges.empty() ? counts.emplace_back() : outside) += weight_of(data, row);
    if (closed) edges.push_back(data.bin_upper->values[row] + widen);
  }
  counts.push_back(outside);
  return counts;
}

}  // namespace

Data rows_of(const Data& data, const std::vector<std::size_t>& rows) {
  Data some;
  for (const Column& column : data.columns) some.columns.push_back({column.name, picked(column.values, rows)});
  for (const Role& role : roles) {
    if (const auto& column = data.*role.column) some.*role.column = Column{column->name, picked(column->values, rows)};
  }
  return some;
}

Data sample_of(const Data& data, const Fit& fit) {
  std::vector<std::size_t> rows = spaced(data.rows(), sample_rows);
  for (std::size_t c = 0; c < data.columns.size() && data.rows() > sample_rows; ++c) {
    const std::vector<double>& values = data.columns[c].values;
    std::size_t lowest = 0, highest = 0;
    double low = kernels::infinity, high = -kernels::infinity;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values[row] < low && weight_of(data, row) > 0) low = values[lowest = row];
      if (values[row] > high && weight_of(data, row) > 0) high = values[highest = row];
    }
    rows.insert(rows.end(), {lowest, highest});
  }
  Data sample = rows_of(data, rows);
  if (data.bin_upper) {
    sample.lower = sample.upper = std::exchange(sample.bin_upper, std::nullopt);
    const double gap = find_family(fit.family).continuous() ? 0 : 1;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      sample.lower->values[i] = rows[i] == 0 ? -kernels::infinity : data.bin_upper->values[rows[i] - 1] + gap;
    }
  }
  return sample;
}

std::vector<double> positions_of(const Data& sample, std::size_t column) {
  std::vector<double> positions(sample.rows(), unknown);
  for (std::size_t row = 0; row < positions.size(); ++row) {
    if (weight_of(sample, row) == 0) continue;
    const double low = (sample.lower ? *sample.lower : sample.columns[column]).values[row];
    const double high = sample.upper ? sample.upper->values[row] : low;
    positions[row] = or_else(std::midpoint(or_else(low, high), or_else(high, low)), unknown);
  }
  return positions;
}

std::vector<std::size_t> ordered_rows(const Data& sample, const std::vector<double>& positions, std::size_t most) {
  std::vector<std::size_t> order;
  double total = 0;
  for (std::size_t row = 0; row < positions.size(); ++row) {
    if (std::isnan(positions[row])) continue;
    order.push_back(row);
    total += weight_of(sample, row);
  }
  std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(positions[row], row); });
  const double count = std::min(total, static_cast<double>(most));
  std::vector<std::size_t> rows;
  double passed = 0;
  for (const std::size_t row : order) {
    passed += weight_of(sample, row);
    // The first and the last observation are among those taken.
    while (rows.size() < count && rows.size() * (total - 1) < (passed - 0.5) * std::max(count - 1, 1.0)) {
      rows.push_back(row);
    }
  }
  return rows;
}

Histogram histogram_of(const Data& data, const Data& sample, std::size_t column, const Fit& fit) {
  const bool discrete = !find_family(fit.family).continuous();
  const double widen = discrete ? 0.5 : 0;
  Histogram histogram;
  std::vector<double>& edges = histogram.edges;
  std::vector<double> counts;
  if (data.bin_upper && data.rows() > 2 && data.rows() <= 2 * most_bins) {
    counts = count_bins(data, widen, edges);
  } else {
    std::vector<double> sorted = sorted_positions(sample, column);
    if (sorted.empty()) return histogram;
    // On a plain axis, most of such values would fall in the first bar or two.
    histogram.logarithmic = !sample.lower && is_logarithmic(find_family(fit.family).axis) && sorted.front() > 0 &&
                            sorted[sorted.size() * 49 / 50] > 30 * sorted[sorted.size() / 4];
    for (double& value : sorted) value = histogram.logarithmic ? std::log(value) : value;
    edges = edges_for(sorted, sample.lower ? sorted.size() : fit.observations, discrete, fit.k);
    counts = sample.lower ? count_intervals(sample, edges, widen) : count_values(data, column, histogram);
  }
  const double total = std::reduce(counts.begin(), counts.end());
  histogram.outside = counts.back() / total;
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    histogram.heights.push_back(counts[bin] / total / (edges[bin + 1] - edges[bin]));
  }
  return histogram;
}

}  // namespace manychain
