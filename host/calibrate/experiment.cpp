// Simulates, fits and ranks one replicate.
#include "host/calibrate/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/batch/plan.hpp"
#include "host/fit/fitter.hpp"
#include "host/support/sort.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

/// Ranks are uniform only for a fixed function of the parameters, and a fit's own labelling depends on its data.
void order_draws(const Model& model, Draws& draws) {
  std::vector<double> values(draws.names.size());
  for (std::size_t draw = 0; draw < draws.draws; ++draw) {
    for (std::size_t chain = 0; chain < draws.chains; ++chain) {
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = draws.row(draw, i)[chain];
      order_components(model, values);
      for (std::size_t i = 0; i < values.size(); ++i) draws.row(draw, i)[chain] = values[i];
    }
  }
}

Score score(const Draws& draws, std::size_t name, double truth, HostRandom& random) {
  Buffer<double> values(draws.chains * draws.draws);
  for (std::size_t chain = 0; chain < draws.chains; ++chain) {
    for (std::size_t draw = 0; draw < draws.draws; ++draw)
      values[chain * draws.draws + draw] = draws.row(draw, name)[chain];
  }
  // Evenly spaced along the chains laid end to end: a few from each, as far apart as can be.
  std::size_t below = 0;
  std::size_t tied = 0;
  for (std::size_t i = 0; i < ranked_draws; ++i) {
    const double value = values[(i + 1) * values.size() / ranked_draws - 1];
    below += value < truth ? 1 : 0;
    tied += value == truth ? 1 : 0;
  }
  sort_values(values);
  const auto quantile = [&](double probability) {
    const double place = probability * static_cast<double>(values.size() - 1);
    const auto low = static_cast<std::size_t>(place);
    return std::lerp(values[low], values[low + 1], place - static_cast<double>(low));
  };
  return {truth, std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()), quantile(0.05),
          quantile(0.95), static_cast<std::int64_t>(below + random.below(tied + 1))};
}

std::uint64_t key_of(const Design& design, std::uint64_t number) {
  return mix_key(mix_key(mix_key(0, design.truth.value_or("")), design.n), number);
}

/// Options are good if they suit one of the first data sets.
void check_fits(const Experiment& experiment) {
  Options options = experiment.fitted;
  options.device = Device::cpu;
  if (options.draws &&
      static_cast<double>(*options.draws) * static_cast<double>(options.chains.value_or(32)) < ranked_draws) {
    throw InputError(fmt::format("--chains times --draws must be {} or more, to rank the truth", ranked_draws));
  }
  for (int attempt = 1;; ++attempt) {
    try {
      const Fitter checked(experiment.simulator.draw(attempt).data, options, {.brief = true});
      return;
    } catch (const InputError&) {
      if (attempt == 10) throw;
    }
  }
}

}  // namespace

Replicate Experiment::run(std::uint64_t number, const Worker& worker) const {
  const Model& model = simulator.model();
  const Options options = worker.options(fitted);
  const std::uint64_t problem = key_of(simulator.design(), number);
  Simulation simulation;
  Fit fit;
  const auto failure = failure_of([&] {
    simulation = simulator.draw(mix_key(problem, options.seed));
    fit = Fitter(simulation.data, options, {problem, worker.backend, true}).fit(options.k);
  });
  if (failure) return {Status::failed, *failure, {}};

  order_components(model, simulation.truth);
  if (!simulator.design().truth) order_draws(model, fit.draws);
  Replicate replicate{fit.converged ? Status::ok : Status::unconverged, {}, {}};
  HostRandom ties(mix_key(problem, options.seed), Purpose::audit);
  for (std::size_t i = 0; i < simulation.truth.size(); ++i) {
    replicate.scores.push_back(score(fit.draws, i, simulation.truth[i], ties));
  }
  return replicate;
}

Experiments::Experiments(const CalibrateOptions& how, const Options& options) : replicates(how.replicates) {
  if (how.n.empty()) throw InputError("-n is needed: the rows in each replicate");
  if (how.replicates < 1 || how.replicates > 10'000'000) {
    throw InputError(fmt::format("--replicates must lie between 1 and 1e7, not {}", how.replicates));
  }
  std::vector<std::optional<std::string>> truths(how.truth.begin(), how.truth.end());
  if (truths.empty()) truths.emplace_back();
  for (const auto& truth : truths) {
    for (const std::int64_t n : how.n) {
      const Simulator simulator({n, truth, how.columns, how.trials}, options);
      const Model& model = simulator.model();
      Experiment& experiment = designs.emplace_back(Experiment{simulator, simulator.options()});
      if (!truth) experiment.fitted.priors = model.prior_text;
      if (truth && options.relabel == Relabel::order && !model.symmetric()) {
        throw InputError("--relabel order would mix components that the priors tell apart; leave it out under --truth");
      }
      check_fits(experiment);
      const double values = static_cast<double>(n) * static_cast<double>(model.columns.size());
      load.add(experiment.fitted, replicates, values, values, model.quantities.size());
    }
  }
}

}  // namespace manychain
