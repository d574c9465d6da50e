// manychain calibrate: simulation-based calibration, and studies of coverage.
#include <algorithm>
#include <memory>

#include "host/calibrate/scorer.hpp"
#include "host/cli/common.hpp"
#include "host/cli/console.hpp"
#include "host/cli/help.hpp"
#include "host/files/calibration_files.hpp"
#include "host/files/fit_json.hpp"
#include "host/files/option_tables.hpp"
#include "host/files/packing.hpp"
#include "host/files/ranks.hpp"
#include "host/files/study_options.hpp"

namespace manychain {

void packed(auto& side, Replicate& replicate) { side(replicate.status, replicate.message, replicate.scores); }

namespace {

constexpr const char* examples = R"(  manychain calibrate -n 100 --replicates 1000
  manychain calibrate -n 100 -k 3 --family poisson --prior 'rate ~ gamma(2, 0.2)' --out check
  manychain calibrate -n 50 -n 200 -n 800 --truth 'w=[0.4,0.6] mu=[120,200] sigma=[30,20]')";

struct Arguments {
  CalibrateOptions how;
  Options options;
  Output output;
};

std::vector<Calibration> calibrate_on(Ranks& ranks, CalibrateOptions how, Options options) {
  const Experiments experiments(how, options);
  const std::unique_ptr<Crew> crew = ranks.crew(options, experiments.load);
  ranks.agree(fingerprint_of(settings_of(how) + scenario_settings(options)));
  Scorer scorer(experiments);
  ProgressBar bar;
  const auto work = [&](std::size_t unit, const Worker& worker) { return pack(experiments.run(unit, worker)); };
  const auto take = [&](std::string_view bytes) { scorer.add(unpack<Replicate>(bytes)); };
  const auto idle = [show = bar.callback()](double done) {
    if (show) show("replicates", done);
  };
  ranks.run(*crew, {experiments.load.units, work, take, idle});
  return scorer.results();
}

Exit run(const Arguments& arguments, const std::string& command_line, Ranks& ranks) {
  const auto& [how, options, output] = arguments;
  std::vector<Calibration> results;
  std::optional<RunFolder> folder;
  if (output.out && ranks.leads()) {
    folder = calibration_folder(*output.out, output.force, results, how, options, command_line);
    check_folder(*folder);
  }
  results = calibrate_on(ranks, how, options);

  std::string text;
  for (const Calibration& result : results) {
    text += output.json ? json_line(result) : (text.empty() ? "" : "\n") + summary_text(result);
  }
  deliver(text, folder);
  return std::ranges::count(results, false, &Calibration::calibrated) == 0 ? Exit::done : Exit::not_converged;
}

}  // namespace

Command calibrate_command() {
  const auto arguments = std::make_shared<Arguments>();
  arguments->options.k = 0;
  return {
      .name = "calibrate",
      .job = "Simulation-based calibration, or a study of coverage",
      .examples = examples,
      .positionals = {},
      .options = {{"Designs (each -n is crossed with each --truth)", settings_of(arguments->how)},
                  {"Model", one_model_settings(arguments->options)},
                  {"Sampler (by default 32 chains)", brief_sampler_settings(arguments->options)},
                  {"Machine", machine_settings(arguments->options)},
                  {"Results", settings_of(arguments->output)}},
      .run = on_ranks([arguments](const std::string& line, Ranks& ranks) { return run(*arguments, line, ranks); }),
  };
}

}  // namespace manychain
