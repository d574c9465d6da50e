// The data as the figures show them: a sample of rows, and a histogram of each column.
#pragma once

#include <vector>

#include "manychain/fit.hpp"

namespace manychain {

/// These rows, with every column.
Data rows_of(const Data& data, const std::vector<std::size_t>& rows);

/// A few thousand evenly spread rows, with those of each column's extremes. Bins become intervals.
Data sample_of(const Data& data, const Fit& fit);

/// Where each row lies on a column's axis: an interval at its middle or its one finite end. NaN if the row is not used.
std::vector<double> positions_of(const Data& sample, std::size_t column);

/// Up to `most` of the observations, evenly spread in order of position, as rows. A row repeats as its count says.
std::vector<std::size_t> ordered_rows(const Data& sample, const std::vector<double>& positions, std::size_t most);

struct Histogram {
  bool logarithmic = false;  ///< The edges and the density are then those of the values' natural logarithms.
  std::vector<double> edges;
  std::vector<double> heights;  ///< Density among all observations, those outside the edges included.
  double outside = 0;           ///< The share of those.
};

/// Far outliers are left outside. Where values lie on a lattice, each bin spans the same number of its points. There
/// are no bins if there are no observations.
Histogram histogram_of(const Data& data, const Data& sample, std::size_t column, const Fit& fit);

}  // namespace manychain
