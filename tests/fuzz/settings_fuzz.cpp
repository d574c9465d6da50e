// libFuzzer target: any bytes, read as an option or as a run.json, give an `InputError` or survive a round trip.
#include <cstdint>
#include <cstdlib>

#include "host/files/fit_json.hpp"
#include "host/files/fit_text.hpp"
#include "host/files/option_tables.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

std::string json_of(Options options) {
  std::string text;
  JsonWriter json(text);
  write_settings(json, settings_of(options));
  return text;
}

/// The text reads KEY=VALUE.
void try_option(std::string_view text) {
  const std::size_t equals = text.find('=');
  Options options;
  try {
    assign(settings_of(options), text.substr(0, equals), {std::string(text.substr(equals + 1))});
  } catch (const InputError&) {
    return;
  }
  Options again;
  read_settings(JsonView(json_of(options)), settings_of(again));
  if (again.k != options.k || again.ess != options.ess || again.chains != options.chains) std::abort();
}

void try_run(std::string_view text) {
  Fit fit;
  try {
    const JsonView json(text);
    fit = read_fit(json);
    Options options;
    if (json.has("options")) read_settings(json["options"], settings_of(options));
  } catch (const InputError&) {
    return;
  }
  if (summary_text(read_fit(JsonView(json_line(fit)))).empty()) std::abort();
}

}  // namespace
}  // namespace manychain

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  text.starts_with('{') ? manychain::try_run(text) : manychain::try_option(text);
  return 0;
}
