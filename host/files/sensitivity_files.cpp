// A study of starting values as JSON, as text for people, and as CSV.
#include "host/files/sensitivity_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/files/fit_json.hpp"
#include "host/files/fit_text.hpp"
#include "host/table/csv_writer.hpp"

namespace manychain {
namespace {

/// The numbers of a `Start`, under the names that JSON and CSV give them.
constexpr std::array<std::pair<std::string_view, double Start::*>, 7> start_figures = {{
    {"steps_to_converge", &Start::steps_to_converge},
    {"steps_q90", &Start::steps_q90},
    {"stuck", &Start::stuck},
    {"elsewhere", &Start::elsewhere},
    {"largest_bias", &Start::largest_bias},
    {"bias_noise", &Start::bias_noise},
    {"acceptance", &Start::acceptance},
}};

std::string as_percent(double share) {
  if (share > 0 && share < 5e-4) return "<0.1%";
  return with_decimals(100 * share, share == 0 || share == 1 ? 0 : 1) + '%';
}

void write_start(JsonWriter& json, const Start& start) {
  json.member("chains", start.chains);
  for (const auto& [name, figure] : start_figures) json.member(name, start.*figure);
  json.member("mode_shares", start.mode_shares);
  json.member("most_biased", start.most_biased);
  json.member("burn_in", start.burn_in);
  json.member("share_converged", start.share_converged);
  json.member("bias", start.bias);
}

}  // namespace

std::vector<std::size_t> modes_to_show(const Sensitivity& study) {
  constexpr std::size_t most = 7;
  std::vector<std::size_t> places(study.modes.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater(), [&](std::size_t place) {
    double share = study.modes[place].mass;
    for (const Start& start : study.starts) share = std::max(share, start.mode_shares[place]);
    return share;
  });
  places.resize(std::min(places.size(), most));
  std::ranges::sort(places);
  return places;
}

void write_members(JsonWriter& json, const Sensitivity& study) {
  write_verdict(json, study.reference.converged, study.reference.problems);
  json.key("recommendation").object([&] {
    json.member("start", study.recommendation.start);
    json.member("burn_in", study.recommendation.burn_in);
    json.member("message", study.recommendation.message);
  });
  json.key("starts").object([&] {
    for (const Start& start : study.starts) json.key(start.name).object([&] { write_start(json, start); });
  });
  json.key("modes").array([&] {
    for (const Attractor& mode : study.modes) {
      json.object([&] {
        json.member("trap", mode.trap);
        write_members(json, mode, study.reference);
      });
    }
  });
  json.member("steps", study.steps);
  json.member("step_size", study.step_size);
  json.member("threshold", study.threshold);
  json.member("checkpoints", study.checkpoints);
  json.member("axes", study.axes);
  json.member("priors", study.reference.priors);
  json.member("seconds", study.seconds);
  json.key("reference").object([&] { write_members(json, study.reference); });
}

std::vector<TextRow> start_rows(const Sensitivity& study) {
  std::vector<TextRow> rows = {{"start", "steps to converge", "90% by", "stuck", "largest bias", "in", "burn-in"}};
  const auto steps = [](double count) { return std::isnan(count) ? "never" : with_commas(count); };
  for (const Start& start : study.starts) {
    rows.push_back({start.name, steps(start.steps_to_converge), steps(start.steps_q90), as_percent(start.stuck),
                    to_resolution(start.largest_bias, std::max(1.0, start.largest_bias)) + " sd", start.most_biased,
                    start.burn_in ? with_commas(static_cast<double>(*start.burn_in)) : "-"});
  }
  return rows;
}

std::vector<TextRow> attractor_rows(const Sensitivity& study) {
  const std::vector<Summary>& parameters = study.reference.parameters;
  const std::vector<std::size_t> shown = modes_to_show(study);
  std::vector<TextRow> rows = {{"chains end in"}, {"true mass"}};
  for (const std::size_t place : shown) {
    const Attractor& mode = study.modes[place];
    rows[0].push_back(fmt::format("{} {}", mode.trap ? "trap" : "mode", place));
    rows[1].push_back(mode.mass < 1e-300 ? "<1e-300"
                      : mode.trap        ? fmt::format("{:.0e}", mode.mass)
                                         : as_percent(mode.mass));
  }
  rows[0].emplace_back("elsewhere");
  for (const Start& start : study.starts) {
    TextRow& row = rows.emplace_back(TextRow{"from " + start.name});
    double rest = start.elsewhere;
    for (std::size_t place = 0; place < study.modes.size(); ++place) {
      if (std::ranges::binary_search(shown, place)) {
        row.push_back(as_percent(start.mode_shares[place]));
      } else {
        rest += start.mode_shares[place];
      }
    }
    row.push_back(as_percent(rest));
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    TextRow& row = rows.emplace_back(TextRow{parameters[i].name});
    for (const std::size_t place : shown) {
      row.push_back(to_resolution(study.modes[place].parameters[i], 3 * (parameters[i].q95 - parameters[i].q5)));
    }
  }
  for (TextRow& row : rows) row.resize(rows[0].size());
  return rows;
}

std::string summary_text(const Sensitivity& study) {
  const Fit& reference = study.reference;
  std::vector<Fact> facts = {
      {"Chains", fmt::format("{} from each start, each with {} of plain Metropolis {}; seed {}",
                             with_commas(static_cast<double>(study.starts[0].chains)), counted(study.steps, "step"),
                             study.step_size ? fmt::format("of size {}", *study.step_size) : "that it adapts alone",
                             reference.seed)}};
  if (std::ranges::count(study.starts, "grid", &Start::name) > 0) facts.push_back({"Grid", joined(study.axes, " by ")});
  const std::string head = reference.converged ? problems_text(reference.problems) : verdict_text(reference);
  return joined(
      {head + facts_text(model_facts(reference)) + priors_text(reference.priors) + facts_text(facts),
       aligned(start_rows(study)), aligned(attractor_rows(study)), wrapped(study.recommendation.message, 100) + '\n'},
      "\n");
}

std::string starts_csv(const Sensitivity& study) {
  std::string text = "start,chains";
  for (const auto& [name, figure] : start_figures) text.append(",").append(name);
  text += ",most_biased,burn_in";
  for (std::size_t place = 0; place < study.modes.size(); ++place) text += fmt::format(",mode_share[{}]", place);
  for (const Start& start : study.starts) {
    append_csv_text(text += '\n', start.name);
    text += fmt::format(",{}", start.chains);
    for (const auto& [name, figure] : start_figures) append_csv_number(text += ',', start.*figure);
    append_csv_text(text += ',', start.most_biased);
    append_csv_number(text += ',', start.burn_in ? static_cast<double>(*start.burn_in) : unknown);
    for (const double share : start.mode_shares) append_csv_number(text += ',', share);
  }
  return text + '\n';
}

std::string chains_csv(const Sensitivity& study) {
  const std::vector<std::string>& names = study.reference.draws.names;
  std::string text = "start,chain,steps_to_converge,mode";
  for (const char* when : {"first_", "last_"}) {
    for (const std::string& name : names) append_csv_text(text += ',', when + name);
  }
  const auto append_count = [&](auto count) { append_csv_number(text += ',', count < 0 ? unknown : double(count)); };
  for (const Start& start : study.starts) {
    for (std::size_t chain = 0; chain < start.ends.chains; ++chain) {
      append_csv_text(text += '\n', start.name);
      text += fmt::format(",{}", chain);
      append_count(start.entry_step[chain]);
      append_count(start.end_mode[chain]);
      for (std::size_t at = 0; at < 2 * names.size(); ++at) {
        append_csv_number(text += ',', start.ends.row(at / names.size(), at % names.size())[chain]);
      }
    }
  }
  return text + '\n';
}

}  // namespace manychain
