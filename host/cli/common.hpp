// The steps that most commands share: naming and reading the data, and printing and saving the results.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/cli/command.hpp"
#include "host/files/data_source.hpp"
#include "host/files/run_folder.hpp"

namespace manychain {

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

/// The folder of --out, if one is named, once it has passed `check_folder`.
std::optional<RunFolder> checked_folder(const Output& output, std::string command,
                                        std::function<void(JsonWriter&)> members, std::vector<RunFile> files);

/// The members "command_line" and "options" of run.json. The last group, on the results, is left out.
void write_invocation(JsonWriter& json, const std::string& command_line, std::vector<OptionGroup> groups);

/// Saves the folder, if any, and prints the results. Neither is lost because the other fails.
void deliver(std::string_view results, const std::optional<RunFolder>& folder);
void deliver(const std::function<void()>& print_results, const std::optional<RunFolder>& folder);

}  // namespace manychain
