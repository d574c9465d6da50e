// The report of a benchmark.
#include <fmt/core.h>

#include <cmath>

#include "host/report/page.hpp"
#include "manychain/report.hpp"

namespace manychain {
namespace {

constexpr std::size_t most_rows = 2000;

void write_row(JsonWriter& json, const BenchRow& row) {
  const BenchCase& settings = row.settings;
  json.member("sweep", row.sweep);
  json.key("settings").object([&] {
    json.member("chains", settings.chains);
    json.member("n", settings.n);
    json.member("k", settings.k);
    json.member("family", settings.family);
    json.member("precision", settings.precision == Precision::double_ ? "double" : "single");
    json.member("threads", settings.threads);
    json.member("device", settings.device == Device::cuda ? "cuda" : "cpu");
  });
  const auto spread = [&](std::string_view name, const Spread& own) {
    json.member(name, std::vector{own.least, own.median, own.most});
  };
  spread("steps", row.steps_per_second);
  spread("observations", row.observations_per_second);
  spread("ess", row.ess_per_second);
  spread("fit_seconds", row.fit_seconds);
  json.member("limit_share", row.limit_share);
  json.member("memory", row.memory_bytes);
  json.member("converged", row.converged);
  json.member("note", row.note);
}

}  // namespace

std::string report_html(const Bench& bench, std::string_view command_line) {
  BenchRow best;
  for (const BenchRow& row : bench.rows) {
    if (row.observations_per_second.median > std::fmax(best.observations_per_second.median, 0)) best = row;
  }
  const BenchHardware& hardware = bench.hardware;
  const bool measured = !best.sweep.empty();
  const Page page{
      .kind = "bench",
      .title = "Throughput and scaling",
      .good = measured,
      .verdict = measured
                     ? fmt::format("At best, {:.3g} billion observations a second, with {} and K = {} on {}.",
                                   best.observations_per_second.median / 1e9, counted(best.settings.chains, "chain"),
                                   best.settings.k, counted(best.settings.n, "row"))
                     : "No case could be measured.",
      .facts = {{"Processor", fmt::format("{} ({}), {}, {:.0f} GB", hardware.processor, hardware.instruction_set,
                                          counted(hardware.cores, "core"), hardware.memory_bytes / 1e9)},
                {"GPU", hardware.gpu},
                {"Limit", bench.limit_method},
                {"Repeats", std::to_string(bench.repeats)}},
      .command_line = command_line};
  return page_html(page, [&](JsonWriter& json) {
    write_objects(json, "rows", first_of(bench.rows, most_rows), [&](const BenchRow& row) { write_row(json, row); });
  });
}

}  // namespace manychain
