// Input and output that commands share.
#include "host/cli/common.hpp"

#include "host/cli/console.hpp"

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

void deliver(std::string_view results, const std::optional<RunFolder>& folder) {
  try {
    if (folder) save_folder(*folder);
  } catch (const std::exception& error) {
    print(results);
    throw std::runtime_error(std::string("saving the run failed: ") + error.what());
  }
  print(results);
  if (folder) notify("saved the run in " + folder->path.string());
}

}  // namespace manychain
