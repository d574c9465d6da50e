// The report of a study of starting values.
#include <algorithm>

#include "host/files/sensitivity_files.hpp"
#include "host/report/page.hpp"
#include "manychain/report.hpp"

namespace manychain {
namespace {

constexpr std::size_t most_starts = 16;
constexpr std::size_t most_mapped = 4096;
constexpr std::size_t most_paths = 8;

/// The two parameters of the map: the grid's axes, made up to two from the others that vary.
std::vector<std::size_t> plane_of(const Sensitivity& study) {
  const std::vector<Summary>& parameters = study.reference.parameters;
  std::vector<std::size_t> plane;
  for (const std::string& axis : study.axes) {
    plane.push_back(std::ranges::find(parameters, axis, &Summary::name) - parameters.begin());
  }
  for (std::size_t i = parameters.size(); i-- > 0;) {
    if (parameters[i].sd > 0 && std::ranges::count(plane, i) == 0) plane.push_back(i);
  }
  plane.resize(2, plane.empty() ? 0 : plane[0]);
  return plane;
}

/// One chain's values of one name, at every draw.
std::vector<double> path_of(const Draws& paths, std::size_t name, std::size_t chain, double spread) {
  std::vector<double> path;
  for (std::size_t draw = 0; draw < paths.draws; ++draw) path.push_back(paths.row(draw, name)[chain]);
  return coarse(std::move(path), spread);
}

void write_start(JsonWriter& json, const Sensitivity& study, const Start& start,
                 const std::vector<std::size_t>& plane) {
  const auto spread = [&](std::size_t name) { return study.reference.parameters[name].sd; };
  json.member("name", start.name);
  json.member("share_converged", coarse(start.share_converged, 1));
  json.member("bias", coarse(start.bias, 0.1));
  json.member("mode_shares", start.mode_shares);
  const std::vector<std::size_t> chains = spaced(start.ends.chains, most_mapped);
  json.member("end_mode", picked(start.end_mode, chains));
  json.key("origins").array([&] {
    for (const std::size_t name : plane) json.value(coarse(picked(start.ends.row(0, name), chains), 10 * spread(name)));
  });
  write_objects(json, "paths", spaced(start.paths.chains, most_paths), [&](std::size_t chain) {
    json.member("end_mode", start.end_mode[start.path_chains[chain]]);
    json.member("x", path_of(start.paths, plane[0], chain, spread(plane[0])));
    json.member("y", path_of(start.paths, plane[1], chain, spread(plane[1])));
    json.member("lp", path_of(start.paths, start.paths.names.size() - 1, chain, 10));
  });
}

}  // namespace

std::string report_html(const Sensitivity& study, std::string_view command_line) {
  const Fit& fit = study.reference;
  Page page = page_of("sensitivity", "Starting values for " + column_names(fit.columns), fit, command_line);
  page.good = fit.converged && study.recommendation.start;
  page.verdict = fit.converged ? study.recommendation.message
                               : "The reference fit is NOT CONVERGED: do not trust the comparison below.";
  page.facts.push_back({"Chains", with_commas(study.starts.empty() ? 0 : study.starts[0].chains) +
                                      " of plain Metropolis from each start, for " + counted(study.steps, "step")});
  const std::vector<std::size_t> plane = plane_of(study);
  return page_html(page, [&](JsonWriter& json) {
    json.member("checkpoints", study.checkpoints);
    json.member("threshold", study.threshold);
    json.member("bias_limit", Sensitivity::bias_limit);
    json.member("start_rows", start_rows(study));
    json.member("mode_rows", attractor_rows(study));
    write_objects(json, "plane", plane, [&](std::size_t name) {
      const Summary& summary = fit.parameters[name];
      json.member("name", summary.name);
      json.member("interval", std::vector{summary.q5, summary.q95});
    });
    write_objects(json, "modes", modes_to_show(study), [&](std::size_t place) {
      const Attractor& mode = study.modes[place];
      json.member("place", place);
      json.member("mass", mode.mass);
      json.member("trap", mode.trap);
      json.member("at", picked(mode.parameters, plane));
    });
    write_objects(json, "starts", first_of(study.starts, most_starts),
                  [&](const Start& start) { write_start(json, study, start, plane); });
  });
}

}  // namespace manychain
