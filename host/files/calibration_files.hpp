// A calibration as JSON, as text for people, and as a saved run.
#pragma once

#include "host/files/run_folder.hpp"
#include "manychain/calibrate.hpp"

namespace manychain {

void write_members(JsonWriter& json, const Calibration& calibration);

/// The verdict, the design and its priors, and the table of parameters.
std::string summary_text(const Calibration& calibration);

/// `results` is read only when the folder is written.
RunFolder calibration_folder(const std::filesystem::path& path, bool force, const std::vector<Calibration>& results,
                             CalibrateOptions how, Options options, const std::string& command_line);

}  // namespace manychain
