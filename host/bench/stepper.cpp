// Sets chains up as a fit would, and times their steps.
#include "host/bench/stepper.hpp"

#include <cmath>

#include "host/bench/sweeps.hpp"
#include "host/sampler/starts.hpp"
#include "host/sampler/tuner.hpp"
#include "host/support/stopwatch.hpp"

namespace manychain {

Stepper::Stepper(const Data& data, const BenchCase& settings, std::uint64_t seed)
    : options_(options_of(settings)),
      data_(observe(data, options_)),
      model_(make_model(*data_.family, data_.columns, options_, settings.k)),
      runner_(options_) {
  options_.moves = Moves::random_walk;
  runner_.begin(mix_key(0, seed));
  const Digest stand_ins = digest(data_, runner_.threads());
  const Ladder ladder(data_, stand_ins, model_, options_, runner_.threads());
  const Search search{ladder.reference(), &stand_ins, runner_.key(), runner_.threads(), true};
  const Modes modes = find_modes(search);
  const Tuner tuner(search, modes, options_);
  tuning_ = tuner.tuning();

  HostRandom random(runner_.key(), Purpose::starts);
  population_.states.resize(settings.chains, model_.dimension());
  for (auto chain : population_.states.rowwise()) {
    chain = as_vector(sorted_state(model_, modes.key, near_a_mode(model_, tuner.members(), 1, random))).transpose();
  }
}

double Stepper::steps_per_second(double seconds) {
  const Target target{&model_, &data_.rows, options_.precision != Precision::double_};
  for (;;) {
    Acceptance acceptance;
    Stopwatch watch;
    runner_.advance(target, tuning_, population_, {steps_}, acceptance);
    const double rate = static_cast<double>(steps_) / watch.lap();
    if (static_cast<double>(steps_) >= rate * seconds) return rate * static_cast<double>(population_.states.rows());
    steps_ = std::llround(std::ceil(1.3 * rate * seconds));
  }
}

}  // namespace manychain
