// The library's entry point for a batch.
#include "manychain/batch.hpp"

#include <array>

#include "host/batch/stream.hpp"
#include "host/batch/tally.hpp"

namespace manychain {
namespace {

std::size_t rough_bytes(const Unit& unit) {
  std::size_t bytes = 0;
  for (const BatchFit& fit : unit.fits) {
    bytes += 1500 * fit.parameters.size() + sizeof(double) * (fit.draws.values.size() + fit.sample_stats.values.size());
  }
  return bytes;
}

}  // namespace

std::string_view status_name(Status status) {
  return std::array{"ok", "unconverged", "failed"}.at(static_cast<std::size_t>(status));
}

BatchSummary batch(const Data& data, const std::vector<Grouping>& by, const Options& options, const BatchOptions& how,
                   const std::function<void(BatchFit)>& each) {
  const BatchPlan plan(data, by, options, how);
  Crew crew(options.device, options.threads, plan.load());
  Stream<Unit> stream(crew, plan.load().units, std::bind_front(&BatchPlan::fit, &plan), rough_bytes);
  Tally tally(plan);
  stream.for_each(options.progress, "fits", [&](Unit unit) {
    std::vector<std::vector<Contrast>> contrasts = tally.add(unit.notes);
    for (std::size_t i = 0; each && i < unit.fits.size(); ++i) {
      unit.fits[i].contrasts = std::move(contrasts[i]);
      each(std::move(unit.fits[i]));
    }
  });
  return tally.summary();
}

}  // namespace manychain
