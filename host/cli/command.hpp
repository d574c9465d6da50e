// What a subcommand declares. Each has a file NAME_command.cpp, and a line here and in main.cpp.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/files/settings.hpp"

namespace manychain {

enum class Exit { done = 0, failed = 1, bad_input = 2, not_converged = 3 };

/// An argument with no option before it. The setting's placeholder names it.
struct Positional {
  Setting setting;
  bool required = true;
};

struct OptionGroup {
  std::string title;
  Settings settings;
};

/// The settings are bound to state that `run` owns. Every command also gets --help and --config.
struct Command {
  std::string name;
  std::string job;
  std::string examples;  ///< Indented lines that end the help.
  std::vector<Positional> positionals;
  std::vector<OptionGroup> options;
  /// Called with the options set, and with the command as a shell would take it. An `InputError` means exit 2.
  std::function<Exit(const std::string& command_line)> run;
};

Command fit_command();
Command predict_command();
Command sensitivity_command();
Command landscape_command();
Command batch_command();
Command simulate_command();
Command calibrate_command();
Command bench_command();
Command diagnose_command();

/// Parses the arguments, and runs the command that they name or prints the help.
Exit run_command_line(const std::vector<Command>& commands, const Texts& arguments);

}  // namespace manychain
