// The files of a saved fit.
#pragma once

#include "host/files/data_source.hpp"
#include "host/files/run_folder.hpp"
#include "manychain/run.hpp"

namespace manychain {

/// What is saved. The things referred to are read only when the folder is written.
struct SavedFit {
  const Fit& fit;
  const Options& options;
  const Data& data;
  DataSource source;         ///< Where the data came from, if from a table.
  std::string command_line;  ///< Empty in a call of the library.
};

RunFolder fit_folder(const std::filesystem::path& path, const SavedFit& saved, const SaveOptions& how);

}  // namespace manychain
