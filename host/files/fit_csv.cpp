// Writes summary.csv and draws.csv.
#include "host/files/fit_csv.hpp"

#include <fmt/core.h>

#include "host/files/file.hpp"
#include "host/table/csv_writer.hpp"

namespace manychain {

std::string summary_header() {
  std::string line = "parameter";
  for (const Statistic& statistic : statistics) line.append(",").append(statistic.name);
  return line + '\n';
}

void append_summary_rows(std::string& out, const Diagnosis& diagnosis, std::string_view prefix) {
  for (const Summary& parameter : diagnosis.parameters) {
    out += prefix;
    append_csv_text(out, parameter.name);
    for (const Statistic& statistic : statistics) append_csv_number(out += ',', parameter.*statistic.value);
    out += '\n';
  }
}

void write_draws_csv(const std::filesystem::path& path, const Draws& draws) {
  constexpr std::size_t block_bytes = 1'000'000;
  const File file = File::create(path);
  std::string text;
  for (const std::string& name : draws.names) {
    append_csv_text(text, name);
    text += ',';
  }
  text += ".chain,.iteration,.draw\n";
  for (std::size_t chain = 0; chain < draws.chains; ++chain) {
    for (std::size_t draw = 0; draw < draws.draws; ++draw) {
      for (std::size_t name = 0; name < draws.names.size(); ++name) {
        append_csv_number(text, draws.row(draw, name)[chain]);
        text += ',';
      }
      text += fmt::format("{},{},{}\n", chain + 1, draw + 1, chain * draws.draws + draw + 1);
      if (text.size() < block_bytes) continue;
      file.write(text);
      text.clear();
    }
  }
  file.write(text);
}

}  // namespace manychain
