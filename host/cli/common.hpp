// The steps that most commands share: naming and reading the data, and printing and saving the results.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/cli/command.hpp"
#include "host/files/analysis_folders.hpp"
#include "host/files/data_source.hpp"
#include "host/files/run_folder.hpp"

namespace manychain {

class Ranks;

Positional data_argument(DataSource& source);

/// `read_input`, with the reader's notices shown.
Input read_and_notify(const DataSource& source, int threads);

struct Output {
  bool json = false;
  std::optional<std::string> out;
  bool force = false;
};

/// --json, --out and --force.
Settings settings_of(Output& output);

/// What `make` describes, if --out names a folder, once it has passed `check_folder`. The last group of options, on the
/// results, is not recorded.
std::optional<RunFolder> checked_folder(const Output& output, const std::string& command_line,
                                        std::vector<OptionGroup> groups,
                                        const std::function<RunFolder(const Invocation&)>& make);

/// Saves the folder, if any, and prints the results. Neither is lost because the other fails.
void deliver(std::string_view results, const std::optional<RunFolder>& folder);
void deliver(const std::function<void()>& print_results, const std::optional<RunFolder>& folder);

/// A `Command::run` that joins the MPI job, if a launcher started this process.
std::function<Exit(const std::string&)> on_ranks(std::function<Exit(const std::string& command_line, Ranks&)> run);

}  // namespace manychain
