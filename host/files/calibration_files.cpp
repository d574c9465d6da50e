// Renders the results of calibrate.
#include "host/files/calibration_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/files/option_tables.hpp"
#include "host/files/study_options.hpp"
#include "host/files/text.hpp"
#include "host/table/csv_writer.hpp"
#include "manychain/report.hpp"

namespace manychain {
namespace {

constexpr std::array<std::pair<std::string_view, double ParameterCalibration::*>, 8> figures = {{
    {"truth", &ParameterCalibration::truth},
    {"p_value", &ParameterCalibration::p_value},
    {"coverage_90", &ParameterCalibration::coverage_90},
    {"coverage_se", &ParameterCalibration::coverage_se},
    {"width_90", &ParameterCalibration::width_90},
    {"bias", &ParameterCalibration::bias},
    {"bias_se", &ParameterCalibration::bias_se},
    {"rmse", &ParameterCalibration::rmse},
}};

std::string summary_csv(const std::vector<Calibration>& results) {
  std::string text = "design,n,k,replicates,unconverged,failed,parameter";
  for (const auto& [name, value] : figures) text.append(",").append(name);
  text += '\n';
  for (const Calibration& result : results) {
    for (const ParameterCalibration& parameter : result.parameters) {
      append_csv_text(text, result.design.truth.value_or("prior"));
      text += fmt::format(",{},{},{},{},{},", result.design.n, result.k, result.replicates, result.unconverged,
                          result.failed);
      append_csv_text(text, parameter.name);
      for (const auto& [name, value] : figures) append_csv_number(text += ',', parameter.*value);
      text += '\n';
    }
  }
  return text;
}

std::string verdict_of(const Calibration& result) {
  if (!result.calibrated) return fmt::format("Coverage at {}.", result.design.truth.value_or(""));
  if (*result.calibrated) return fmt::format("Calibrated: no p-value is below {:.2g}.", result.threshold);
  if (result.failed > 0) {
    return fmt::format("NOT CALIBRATED: {} of {} replicates gave no draws, and losing them can bias the ranks.",
                       result.failed, result.replicates);
  }
  return fmt::format("NOT CALIBRATED: a p-value is below {:.2g}, so the truth's ranks are not uniform.",
                     result.threshold);
}

}  // namespace

void write_members(JsonWriter& json, const Calibration& calibration) {
  json.member("calibrated", calibration.calibrated);
  json.member("n", calibration.design.n);
  json.member("truth", calibration.design.truth);
  json.member("family", calibration.family);
  json.member("k", calibration.k);
  json.member("priors", calibration.priors);
  json.member("replicates", calibration.replicates);
  json.member("unconverged", calibration.unconverged);
  json.member("failed", calibration.failed);
  if (calibration.failed > 0) json.member("message", calibration.message);
  json.member("threshold", calibration.threshold);
  json.key("parameters").object([&] {
    for (const ParameterCalibration& parameter : calibration.parameters) {
      json.key(parameter.name).object([&] {
        for (const auto& [name, value] : figures) json.member(name, parameter.*value);
        json.member("ranks", parameter.ranks);
      });
    }
  });
}

std::string summary_text(const Calibration& calibration) {
  const bool fixed = calibration.design.truth.has_value();
  std::string text = verdict_of(calibration) + '\n';
  text += fmt::format("{} of {} from a {} mixture, K = {}; {} unconverged.\n",
                      counted(static_cast<double>(calibration.replicates), "replicate"),
                      counted(static_cast<double>(calibration.design.n), "row"), calibration.family, calibration.k,
                      calibration.unconverged);
  if (calibration.failed > 0) {
    text += fmt::format("Of those, {} gave no draws. The first: {}\n", calibration.failed, calibration.message);
  }
  std::vector<std::string> priors = calibration.priors;
  if (fixed)
    priors.emplace_back(priors.empty() ? "each replicate's own defaults" : "otherwise each replicate's own defaults");
  text += "Priors: " + joined(priors, "\n        ") + "\n\n";

  std::vector<TextRow> rows = {{"", fixed ? "truth" : "p-value", "90% coverage", "se", "width", "bias", "se", "rmse"}};
  for (const ParameterCalibration& p : calibration.parameters) {
    rows.push_back({p.name, fixed ? fmt::format("{}", p.truth) : with_decimals(p.p_value, 4),
                    with_decimals(p.coverage_90, 3), with_decimals(p.coverage_se, 3)});
    for (const double value : {p.width_90, p.bias, p.bias_se, p.rmse})
      rows.back().push_back(to_resolution(value, p.rmse));
  }
  return text + aligned(rows);
}

RunFolder calibration_folder(const std::filesystem::path& path, bool force, const std::vector<Calibration>& results,
                             CalibrateOptions how, Options options, const std::string& command_line) {
  const auto members = [&results, how = std::move(how), options = std::move(options),
                        command_line](JsonWriter& json) mutable {
    json.key("designs").array([&] {
      for (const Calibration& result : results) json.object([&] { write_members(json, result); });
    });
    json.member("command_line", command_line);
    write_settings(json.key("options"), settings_of(how) + settings_of(options));
  };
  const auto summary = [&results] { return summary_csv(results); };
  const auto report = [&results, command_line] { return report_html(results, command_line); };
  return {path, force, "calibrate", members, {text_file("summary.csv", summary), text_file("report.html", report)}};
}

}  // namespace manychain
