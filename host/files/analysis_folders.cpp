// Lists the files of each.
#include "host/files/analysis_folders.hpp"

#include "host/files/fit_csv.hpp"
#include "host/files/fit_json.hpp"
#include "host/files/landscape_files.hpp"
#include "host/files/sensitivity_files.hpp"
#include "manychain/report.hpp"

namespace manychain {

RunFolder folder_of(const Invocation& call, std::string command, const std::function<void(JsonWriter&)>& result,
                    std::vector<RunFile> files) {
  const auto members = [call, result](JsonWriter& json) {
    result(json);
    json.member("command_line", call.command_line);
    write_settings(json.key("options"), call.settings);
  };
  return {call.out, call.force, std::move(command), members, std::move(files)};
}

RunFolder sensitivity_folder(const Invocation& call, const Sensitivity& study) {
  const auto members = [&study](JsonWriter& json) { write_members(json, study); };
  const auto report = [&study, line = call.command_line] { return report_html(study, line); };
  return folder_of(call, "sensitivity", members,
                   {text_file("summary.csv", [&study] { return starts_csv(study); }),
                    text_file("chains.csv", [&study] { return chains_csv(study); }), text_file("report.html", report)});
}

RunFolder landscape_folder(const Invocation& call, const Landscape& landscape) {
  const auto members = [&landscape](JsonWriter& json) { write_members(json, landscape, false); };
  const auto table = [&landscape] { return landscape_csv(landscape); };
  const auto report = [&landscape, line = call.command_line] { return report_html(landscape, line); };
  return folder_of(call, "landscape", members, {text_file("landscape.csv", table), text_file("report.html", report)});
}

RunFolder diagnosis_folder(const Invocation& call, const Diagnosis& diagnosis, const Draws& draws) {
  const auto members = [&diagnosis](JsonWriter& json) { write_members(json, diagnosis); };
  const auto summary = [&diagnosis] {
    std::string text = summary_header();
    append_summary_rows(text, diagnosis);
    return text;
  };
  const auto report = [&diagnosis, &draws, line = call.command_line] { return report_html(diagnosis, draws, line); };
  return folder_of(call, "diagnose", members, {text_file("summary.csv", summary), text_file("report.html", report)});
}

}  // namespace manychain
