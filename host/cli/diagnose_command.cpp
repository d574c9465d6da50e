// manychain diagnose: convergence statistics for any sampler's draws.
#include <memory>

#include "host/cli/common.hpp"
#include "host/cli/console.hpp"
#include "host/files/diagnose_request.hpp"
#include "host/files/fit_json.hpp"
#include "host/files/fit_text.hpp"
#include "host/files/read_draws.hpp"

namespace manychain {
namespace {

constexpr const char* examples = R"(  manychain diagnose draws.csv
  manychain diagnose output_1.csv output_2.csv output_3.csv output_4.csv --ignore y_rep
  manychain diagnose posterior.nc --superchain-size 64 --json)";

struct Arguments {
  Texts paths;
  DiagnoseRequest request;
  Output output;
};

std::vector<OptionGroup> option_groups(Arguments& arguments) {
  return {{"Verdict", settings_of(arguments.request)},
          {"Machine", {setting("threads", "N", "Threads (default: every core)", arguments.request.options.threads)}},
          {"Results", settings_of(arguments.output)}};
}

Exit run(Arguments& arguments, const std::string& command_line) {
  const auto& [paths, request, output] = arguments;
  check(request);
  DrawsInput input;
  Diagnosis diagnosis;
  const auto folder = checked_folder(output, command_line, option_groups(arguments), [&](const Invocation& call) {
    return diagnosis_folder(call, diagnosis, input.draws);
  });

  input = read_draws(paths, request.options.threads);
  for (const std::string& notice : input.notices) notify(notice);
  diagnosis = diagnose_as_asked(input, request);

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
      .options = option_groups(*arguments),
      .run = [arguments](const std::string& command_line) { return run(*arguments, command_line); },
  };
}

}  // namespace manychain
