// Checks a batch before any work, and fits one unit.
#include "host/batch/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <system_error>

#include "host/fit/fitter.hpp"
#include "host/fit/limits.hpp"
#include "host/support/random.hpp"
#include "host/support/sort.hpp"
#include "kernels/cpu/parallel.hpp"
#include "manychain/error.hpp"

namespace manychain {
namespace {

using Names = std::vector<std::string>;

/// Reports the bad cell on the earliest row. Other faults are the group's own, and become its status.
void check_cells(const Groups& groups, const Options& options, int threads) {
  std::optional<CellError> first;
  std::mutex mutex;
  parallel_for(groups.size(), threads, [&](std::size_t group, int /*worker*/) {
    try {
      observe(groups.data(group), options);
    } catch (const CellError& error) {
      const std::lock_guard lock(mutex);
      const std::size_t row = groups.row(group, error.row);
      if (!first || row < first->row) first.emplace(row, error.column, error.reason);
    } catch (const InputError&) {
      return;
    }
  });
  if (first) throw CellError(*first);
}

/// The parameters at each K. Throws `InputError` as `fit` would.
std::vector<Names> names_for(const Data& data, Options options) {
  options.device = Device::cpu;
  const Fitter checked(data, options, {.brief = true});
  const Observations observations = observe(data, options);
  std::vector<Names> names;
  for (int k = options.k; k <= options.k_max.value_or(options.k); ++k) {
    const Model model = make_model(*observations.family, observations.columns, options, k);
    Names& own = names.emplace_back();
    for (const Quantity& quantity : model.quantities) own.push_back(quantity.name);
  }
  return names;
}

/// Options are good if they suit some data: one of the first groups or, should those be degenerate, all rows together.
std::vector<Names> check_options_on(const Data& data, const Groups& groups, const Options& options) {
  std::optional<InputError> first;
  for (std::size_t group = 0; group < std::min<std::size_t>(groups.size(), 100); ++group) {
    try {
      return names_for(groups.data(group), options);
    } catch (const InputError& error) {
      if (!first) first = error;
    }
  }
  try {
    return names_for(data, options);
  } catch (const CellError&) {  // rows that are good in their groups, such as a histogram's edges
    throw InputError(*first);
  }
}

void check_contrast(const std::vector<Grouping>& by, const std::string& name) {
  const auto grouping = std::ranges::find(by, name, &Grouping::name);
  if (grouping == by.end()) throw InputError(fmt::format("--contrast {0} needs --by {0}", name));
  if (std::ranges::count(grouping->codes, grouping->codes[0]) == std::ssize(grouping->codes)) {
    throw InputError(fmt::format("--contrast {}: the column has one level, so there is nothing to compare", name));
  }
}

void describe_failure(const Data& data, const Options& options, int k, const Names& names, BatchFit& fit) {
  fit.family = options.family;
  fit.k = k;
  fit.equal_scale = options.equal_scale;
  fit.seed = options.seed;
  for (const Column& column : data.columns) fit.columns.push_back(column.name);
  for (const std::string& name : names) fit.parameters.emplace_back().name = name;
  fit.problems.push_back({"failed", fit.message});
  failure_of([&] {
    const Observations observations = observe(data, options);
    fit.observations = observations.count;
    fit.rows_skipped = observations.skipped;
  });
}

std::vector<float> sketch_of(const Fit& fit) {
  const Draws& draws = fit.draws;
  std::vector<float> sketch;
  Buffer<double> values(draws.chains * draws.draws);
  for (std::size_t name = 0; name < draws.names.size(); ++name) {
    for (std::size_t draw = 0; draw < draws.draws; ++draw) {
      std::copy_n(draws.row(draw, name), draws.chains, &values[draw * draws.chains]);
    }
    sort_values(values);
    const Summary& summary = fit.parameters[name];
    for (std::size_t i = 0; i < sketch_size; ++i) {
      const double value = values[(2 * i + 1) * values.size() / (2 * sketch_size)];
      sketch.push_back(summary.sd > 0 ? static_cast<float>((value - summary.mean) / summary.sd) : 0);
    }
  }
  return sketch;
}

Note note_of(const BatchFit& fit, bool sketched) {
  Note note{{static_cast<const BatchOutcome&>(fit), fit.k, fit.observations, {}, {}}, {}};
  for (const Problem& problem : fit.problems) {
    if (std::ranges::count(note.problems, problem.kind) == 0) note.problems.push_back(problem.kind);
  }
  for (const Summary& s : fit.parameters) note.parameters.push_back({s.name, s.mean, s.sd, s.q5, s.q50, s.q95});
  if (sketched) note.sketch = sketch_of(fit);
  return note;
}

}  // namespace

std::optional<std::string> failure_of(const std::function<void()>& fit) {
  try {
    fit();
    return {};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::system_error&) {
    throw;
  } catch (const CellError& error) {
    return error.reason;
  } catch (const std::exception& error) {
    return error.what();
  }
}

BatchPlan::BatchPlan(const Data& data, const std::vector<Grouping>& by, const Options& options, BatchOptions how)
    : groups_(data, by), how_(std::move(how)) {
  const bool named = !how_.scenarios.empty();
  if (!named) how_.scenarios.push_back({"default", options});
  if (how_.contrast) check_contrast(by, *how_.contrast);
  std::size_t most_rows = 0;
  for (std::size_t group = 0; group < groups_.size(); ++group) most_rows = std::max(most_rows, groups_.rows(group));
  const auto width = static_cast<double>(std::max<std::size_t>(data.columns.size(), 1));
  const double mean_rows = static_cast<double>(data.rows()) / static_cast<double>(groups_.size());

  for (Scenario& scenario : how_.scenarios) {
    if (std::ranges::count(how_.scenarios, scenario.name, &Scenario::name) > 1) {
      throw InputError(fmt::format("two scenarios are named '{}'; rename one", scenario.name));
    }
    scenario.options.device = options.device;
    scenario.options.threads = options.threads;
    scenario.options.progress = {};
    try {
      check_options(scenario.options);
      check_cells(groups_, scenario.options, options.threads);
      names_.push_back(check_options_on(data, groups_, scenario.options));
    } catch (const CellError&) {
      throw;
    } catch (const InputError& error) {
      throw named ? InputError(fmt::format("scenario '{}': {}", scenario.name, error.what())) : error;
    }
    load_.add(scenario.options, groups_.size(), mean_rows * width, static_cast<double>(most_rows) * width,
              names_.back().back().size());
    for (const std::string& name : names_.back().back()) {
      if (std::ranges::count(parameters_, name) == 0) parameters_.push_back(name);
    }
  }
}

Unit BatchPlan::fit(std::size_t unit, const Worker& worker) const {
  const std::size_t group = unit / how_.scenarios.size();
  const std::size_t place = unit % how_.scenarios.size();
  const Options options = worker.options(how_.scenarios[place].options);
  const BatchOutcome outcome{group, groups_.key(group), how_.scenarios[place].name, Status::failed, {}};
  std::uint64_t problem = mix_key(0, outcome.scenario);
  for (const std::string& level : outcome.key) problem = mix_key(problem, level);

  const Data data = groups_.data(group);
  std::optional<Fitter> fitter;
  const auto refused = failure_of([&] { fitter.emplace(data, options, FitContext{problem, worker.backend, true}); });
  Unit result;
  std::vector<Comparison> comparison;
  for (const Names& names : names_[place]) {
    const int k = options.k + static_cast<int>(result.fits.size());
    BatchFit& fit = result.fits.emplace_back(BatchFit{{}, outcome, {}});
    if (const auto failure = refused ? refused : failure_of([&] { static_cast<Fit&>(fit) = fitter->fit(k); })) {
      fit.message = *failure;
      describe_failure(data, options, k, names, fit);
    } else {
      fit.status = fit.converged ? Status::ok : Status::unconverged;
      const auto cause = std::ranges::find(fit.problems, false, &Problem::advice);
      if (cause != fit.problems.end()) fit.message = cause->message;
    }
    comparison.push_back(entry_of(fit));
  }

  weigh(comparison);
  for (std::size_t i = 0; i < comparison.size(); ++i) {
    BatchFit& fit = result.fits[i];
    fit.probability = comparison.size() == 1 && fit.status != Status::failed ? 1 : comparison[i].probability;
    result.notes.push_back(note_of(fit, how_.contrast.has_value()));
    if (how_.keep_draws) continue;
    fit.draws.values = Buffer<double>();
    fit.sample_stats.values = Buffer<double>();
  }
  return result;
}

}  // namespace manychain
