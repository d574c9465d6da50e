// Input and output that commands share.
#include "host/cli/common.hpp"

#include "host/cli/console.hpp"
#include "host/files/ranks.hpp"

namespace manychain {

Positional data_argument(DataSource& source) {
  return {setting("data", "DATA", "A table in a file, or - for standard input", source.table.path)};
}

Input read_and_notify(const DataSource& source, int threads) {
  Input input = read_input(source, threads);
  for (const std::string& notice : input.table.notices) notify(notice);
  return input;
}

Settings settings_of(Output& output) {
  return {
      flag("json", "Print JSON in place of the table", output.json),
      setting("out", "DIR", "Save the run in this folder", output.out),
      flag("force", "Replace a run that is saved there; other files are kept", output.force),
  };
}

std::optional<RunFolder> checked_folder(const Output& output, const std::string& command_line,
                                        std::vector<OptionGroup> groups,
                                        const std::function<RunFolder(const Invocation&)>& make) {
  if (!output.out) return std::nullopt;
  groups.pop_back();
  Settings settings;
  for (const OptionGroup& group : groups) settings = std::move(settings) + group.settings;
  RunFolder folder = make({*output.out, output.force, command_line, std::move(settings)});
  check_folder(folder);
  return folder;
}

void deliver(std::string_view results, const std::optional<RunFolder>& folder) {
  deliver([results] { print(results); }, folder);
}

void deliver(const std::function<void()>& print_results, const std::optional<RunFolder>& folder) {
  try {
    if (folder) save_folder(*folder);
  } catch (const std::exception& error) {
    print_results();
    throw std::runtime_error(std::string("saving the run failed: ") + error.what());
  }
  print_results();
  if (folder) notify("saved the run in " + folder->path.string());
}

std::function<Exit(const std::string&)> on_ranks(std::function<Exit(const std::string& command_line, Ranks&)> run) {
  return [run = std::move(run)](const std::string& command_line) {
    Exit exit = Exit::done;
    Ranks::join([&](Ranks& ranks) { exit = run(command_line, ranks); });
    return exit;
  };
}

}  // namespace manychain
