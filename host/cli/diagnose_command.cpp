// manychain diagnose: convergence statistics for any sampler's draws.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "host/cli/common.hpp"
#include "host/cli/console.hpp"
#include "host/files/fit_csv.hpp"
#include "host/files/fit_json.hpp"
#include "host/files/fit_text.hpp"
#include "host/files/read_draws.hpp"
#include "manychain/report.hpp"

namespace manychain {
namespace {

constexpr const char* examples = R"(  manychain diagnose draws.csv
  manychain diagnose output_1.csv output_2.csv output_3.csv output_4.csv --ignore y_rep
  manychain diagnose posterior.nc --superchain-size 64 --json)";

struct Arguments {
  Texts paths;
  Texts ignored;
  DiagnoseOptions options;
  Output output;
};

Settings verdict_settings(Arguments& arguments) {
  DiagnoseOptions& options = arguments.options;
  return {
      setting("ess", "N", "A floor on every parameter's effective sample size (default 400)", options.ess),
      setting("superchain-size", "N", "Each run of N chains shared a start; gives nested R-hat",
              options.superchain_size),
      setting("ignore", "NAME", "Leave this parameter or array out of the verdict", arguments.ignored),
  };
}

/// "mu" stands for "mu[0]", "mu[1]" and so on.
std::vector<bool> mark_ignored(const Texts& names, const Texts& ignored) {
  std::vector<bool> marked(names.size());
  for (const std::string& wanted : ignored) {
    bool found = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == wanted || names[i].starts_with(wanted + '[')) marked[i] = found = true;
    }
    if (!found) throw InputError(fmt::format("--ignore: the draws have no parameter '{}'", wanted));
  }
  if (std::ranges::count(marked, false) == 0) throw InputError("--ignore leaves no parameter to judge");
  return marked;
}

void check_superchains(std::size_t size, std::size_t chains) {
  if (size == 0 || (chains % size == 0 && size < chains)) return;
  throw InputError(
      fmt::format("--superchain-size {} does not divide {} chains into two or more equal superchains", size, chains));
}

RunFolder diagnosis_folder(Arguments& arguments, const Diagnosis& diagnosis, const Draws& draws,
                           const std::string& command_line) {
  const auto members = [&](JsonWriter& json) {
    write_members(json, diagnosis);
    json.member("command_line", command_line);
    write_settings(json.key("options"), verdict_settings(arguments));
  };
  const auto summary = [&diagnosis] {
    std::string text = summary_header();
    append_summary_rows(text, diagnosis);
    return text;
  };
  const auto report = [&] { return report_html(diagnosis, draws, command_line); };
  return {*arguments.output.out,
          arguments.output.force,
          "diagnose",
          members,
          {text_file("summary.csv", summary), text_file("report.html", report)}};
}

Exit run(Arguments& arguments, const std::string& command_line) {
  auto& [paths, ignored, options, output] = arguments;
  if (!(options.ess >= 0)) throw InputError("--ess must be 0 or more");
  if (options.threads < 0) throw InputError("--threads must be 0 or more");
  DrawsInput input;
  Diagnosis diagnosis;
  std::optional<RunFolder> folder;
  if (output.out) {
    folder = diagnosis_folder(arguments, diagnosis, input.draws, command_line);
    check_folder(*folder);
  }

  input = read_draws(paths, options.threads);
  for (const std::string& notice : input.notices) notify(notice);
  check_superchains(options.superchain_size, input.draws.chains);
  options.known = mark_ignored(input.draws.names, ignored);
  diagnosis = diagnose(input.draws, options);

  deliver(output.json ? json_line(diagnosis) : summary_text(diagnosis), folder);
  return diagnosis.converged ? Exit::done : Exit::not_converged;
}

}  // namespace

Command diagnose_command() {
  const auto arguments = std::make_shared<Arguments>();
  const char* const draws = "CSV with chain and draw columns, CmdStan CSV files, an ArviZ netCDF file or a saved run";
  return {
      .name = "diagnose",
      .job = "Convergence statistics for any sampler's draws",
      .examples = examples,
      .positionals = {{setting("draws", "DRAWS", draws, arguments->paths)}},
      .options = {{"Verdict", verdict_settings(*arguments)},
                  {"Machine", {setting("threads", "N", "Threads (default: every core)", arguments->options.threads)}},
                  {"Results", settings_of(arguments->output)}},
      .run = [arguments](const std::string& command_line) { return run(*arguments, command_line); },
  };
}

}  // namespace manychain
