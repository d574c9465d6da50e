// The library's entry point for calibration.
#include "manychain/calibrate.hpp"

#include "host/batch/stream.hpp"
#include "host/calibrate/scorer.hpp"

namespace manychain {

std::vector<Calibration> calibrate(const CalibrateOptions& how, const Options& options) {
  const Experiments experiments(how, options);
  Crew crew(options.device, options.threads, experiments.load);
  const auto bytes = [](const Replicate& replicate) {
    return sizeof replicate + sizeof(Score) * replicate.scores.size();
  };
  Stream<Replicate> stream(crew, experiments.load.units, std::bind_front(&Experiments::run, &experiments), bytes);
  Scorer scorer(experiments);
  stream.for_each(options.progress, "replicates", [&](const Replicate& replicate) { scorer.add(replicate); });
  return scorer.results();
}

}  // namespace manychain
