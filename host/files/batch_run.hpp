// A batch that saves as it goes: `manychain batch` without its input and its console.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "host/files/batch_record.hpp"
#include "host/files/data_source.hpp"
#include "host/files/ranks.hpp"

namespace manychain {

/// How a batch is run, saved and watched. All that is called, is called on the first rank and the caller's thread.
struct BatchRun {
  Options options;    ///< Those that the plan was made from. Its `progress` is called often.
  DataSource source;  ///< Where the data came from, if from a table.
  std::string command_line;
  std::optional<std::filesystem::path> out;
  bool force = false;
  bool resume = false;
  bool rendered = true;  ///< Whether `each` needs more of a record than its notes.
  /// Gets every unit in order, saved earlier or not, with its contrasts by K.
  std::function<void(const Record&, const std::vector<std::vector<Contrast>>&)> each;
};

/// Returns the overview on the first rank. Throws `InputError` before any work if the folder cannot be used.
std::optional<BatchSummary> run_batch(const Data& data, const BatchPlan& plan, BatchRun run, Ranks& ranks);

}  // namespace manychain
