// What sensitivity, landscape and diagnose save. The results and settings are read only when the folder is written.
#pragma once

#include "host/files/run_folder.hpp"
#include "host/files/settings.hpp"
#include "manychain/landscape.hpp"
#include "manychain/sensitivity.hpp"

namespace manychain {

/// A call that saves its result.
struct Invocation {
  std::filesystem::path out;
  bool force = false;
  std::string command_line;  ///< Empty in a call of the library.
  Settings settings;
};

/// Its run.json has the members that `result` writes, then "command_line" and "options".
RunFolder folder_of(const Invocation& call, std::string command, const std::function<void(JsonWriter&)>& result,
                    std::vector<RunFile> files);

RunFolder sensitivity_folder(const Invocation& call, const Sensitivity& study);
RunFolder landscape_folder(const Invocation& call, const Landscape& landscape);
RunFolder diagnosis_folder(const Invocation& call, const Diagnosis& diagnosis, const Draws& draws);

}  // namespace manychain
