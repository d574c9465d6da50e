// Saves a fit to a folder, and loads it again.
#pragma once

#include <filesystem>

#include "manychain/data.hpp"
#include "manychain/fit.hpp"
#include "manychain/options.hpp"

namespace manychain {

/// A fit with all that it was made from.
struct Run {
  Fit fit;
  Options options;
  Data data;
};

struct SaveOptions {
  bool force = false;      ///< Replace a saved run. Other files in its folder are kept.
  bool csv_draws = false;  ///< Add draws.csv, in the layout of R's posterior.
};

/// Writes the folder of `manychain fit --out`, whole or not at all. Throws `InputError` if it holds something else.
void save(const std::filesystem::path& folder, const Fit& fit, const Options& options, const Data& data,
          const SaveOptions& how = {});

/// Throws `InputError` if the run is missing, damaged, or of a newer format.
Run load(const std::filesystem::path& folder);

}  // namespace manychain
