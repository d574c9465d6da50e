// Binds batch. Its fits stay in C++ until Python asks for one, or for a table of all.
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "host/files/batch_run.hpp"
#include "host/files/batch_text.hpp"
#include "host/files/fit_csv.hpp"
#include "host/files/fit_json.hpp"
#include "host/files/option_tables.hpp"
#include "host/files/study_options.hpp"
#include "host/files/text.hpp"
#include "host/python/results.hpp"
#include "manychain/report.hpp"

namespace manychain::python {
namespace {

class Fits {
 public:
  explicit Fits(nb::handle data) : source(data) {}

  void add(BatchFit fit, std::string json = {}) {
    fits_.push_back(std::move(fit));
    unparsed_.push_back(std::move(json));
  }
  [[nodiscard]] std::size_t size() const { return fits_.size(); }
  /// Throws `std::out_of_range`, which ends a loop in Python.
  const BatchFit& operator[](std::size_t index) {
    if (std::string& json = unparsed_.at(index); !json.empty()) {
      static_cast<Fit&>(fits_[index]) = read_fit(JsonView(json));
      json = std::string();
    }
    return fits_[index];
  }
  const Groups& groups() { return groups_ ? *groups_ : groups_.emplace(source.input.data, by); }

  Source source;
  std::vector<Grouping> by;
  std::vector<Scenario> scenarios;
  BatchSummary summary;

 private:
  std::vector<BatchFit> fits_;
  Texts unparsed_;  // A batch that saves as it goes hands over its fits as JSON.
  std::optional<Groups> groups_;
};

struct HeldFits {
  std::shared_ptr<Fits> fits;
};

/// From a list of (name, levels, uint32 codes).
std::vector<Grouping> groupings_from(nb::handle list) {
  std::vector<Grouping> by;
  for (const nb::handle entry : list) {
    const auto codes = nb::cast<nb::ndarray<const std::uint32_t, nb::ndim<1>, nb::c_contig>>(entry[2]);
    by.push_back(
        {nb::cast<std::string>(entry[0]), nb::cast<Texts>(entry[1]), {codes.data(), codes.data() + codes.size()}});
  }
  return by;
}

/// From a list of (name, `Given`) and of (path, None).
std::vector<Scenario> scenarios_from(nb::handle list, const Options& base) {
  std::vector<Scenario> scenarios;
  for (const nb::handle entry : list) {
    const auto name = nb::cast<std::string>(entry[0]);
    const auto given = nb::cast<std::optional<Given>>(entry[1]);
    const auto set = [&given](const Settings& settings) { assign_all(settings, *given); };
    scenarios.push_back(given ? make_scenario(name, base, set) : read_scenarios({name}, base).front());
  }
  return scenarios;
}

BatchSummary fit_and_save(Fits& fits, const Data& data, const BatchOptions& how, BatchRun run) {
  const BatchPlan plan(data, fits.by, run.options, how);
  run.each = [&fits](const Record& record, const std::vector<std::vector<Contrast>>& contrasts) {
    for (std::size_t i = 0; i < record.notes.size(); ++i) fits.add({{}, record.notes[i], contrasts[i]}, record.json[i]);
  };
  Ranks alone;
  return *run_batch(data, plan, std::move(run), alone);
}

/// (the fit with its group's data and its scenario's options, its JSON).
nb::tuple fit_at(const HeldFits& held, std::size_t index) {
  Fits& fits = *held.fits;
  const BatchFit& fit = fits[index];
  Options options = std::ranges::find(fits.scenarios, fit.scenario, &Scenario::name)->options;
  options.k = fit.k;
  options.k_max.reset();
  const std::string text = json_object([&](JsonWriter& json) { write_members(json, fit, fits.by); });
  return nb::make_tuple(HeldRun{std::make_shared<Run>(Run{fit, options, fits.groups().data(fit.group)}), {}}, text);
}

/// Columns by name, which grow by a cell at a time.
class Columns {
 public:
  void number(std::string_view name, double value) { next(numbers_, next_number_, name).push_back(value); }
  template <class T>
  void cell(std::string_view name, const T& value) {
    next(cells_, next_cell_, name).append(value);
  }
  void end_row() { next_number_ = next_cell_ = 0; }
  nb::dict take() {
    nb::dict columns;
    for (auto& [name, cells] : cells_) columns[nb::cast(name)] = cells;
    for (auto& [name, numbers] : numbers_) columns[nb::cast(name)] = array_of(std::move(numbers));
    return columns;
  }

 private:
  /// Every row names the same columns in the same order.
  template <class Cells>
  static Cells& next(std::vector<std::pair<std::string_view, Cells>>& columns, std::size_t& place,
                     std::string_view name) {
    if (place == columns.size()) columns.emplace_back(name, Cells());
    return columns[place++].second;
  }

  std::vector<std::pair<std::string_view, nb::list>> cells_;
  std::vector<std::pair<std::string_view, std::vector<double>>> numbers_;
  std::size_t next_cell_ = 0, next_number_ = 0;
};

/// (a row for each fit, a row for each parameter of each).
nb::tuple summary_tables(Fits& fits) {
  Columns outcomes, parameters;
  for (std::size_t index = 0; index < fits.size(); ++index) {
    const BatchFit& fit = fits[index];
    Texts kinds;
    for (const Problem& problem : fit.problems) kinds.push_back(problem.kind);
    outcomes.cell("key", fit.key);
    outcomes.cell("k", fit.k);
    outcomes.cell("scenario", fit.scenario);
    outcomes.cell("status", status_name(fit.status));
    outcomes.cell("problems", fit.status == Status::failed ? fit.message : joined(kinds, " "));
    outcomes.cell("observations", fit.observations);
    outcomes.number("probability", fit.probability);
    outcomes.number("log_evidence", fit.log_evidence.value_or(Estimate{}).value);
    outcomes.number("log_evidence_se", fit.log_evidence.value_or(Estimate{}).se);
    outcomes.end_row();
    for (const Summary& parameter : fit.parameters) {
      parameters.cell("fit", index);
      parameters.cell("parameter", parameter.name);
      for (const auto& [name, value] : statistics) parameters.number(name, parameter.*value);
      parameters.end_row();
    }
  }
  return nb::make_tuple(outcomes.take(), parameters.take());
}

nb::dict contrast_table(Fits& fits) {
  Columns table;
  for (std::size_t index = 0; index < fits.size(); ++index) {
    for (const Contrast& contrast : fits[index].contrasts) {
      table.cell("key", contrast.key);
      table.cell("reference", contrast.reference);
      table.cell("k", contrast.k);
      table.cell("scenario", contrast.scenario);
      table.cell("status", status_name(contrast.status));
      table.cell("parameter", contrast.name);
      for (const auto& [name, value] : differences) table.number(name, contrast.*value);
      table.end_row();
    }
  }
  return table.take();
}

nb::dict run_python_batch(nb::handle data, nb::handle groupings, nb::handle scenarios, const Given& given,
                          nb::handle show) {
  const auto fits = std::make_shared<Fits>(data);
  Source& source = fits->source;
  Options options;
  BatchOptions how;
  Saving saving;
  bool resume = false;
  const Settings own = {setting("by", "COLUMN", "", source.request.table.groups), flag("resume", "", resume)};
  assign_all(own + settings_of(how) + source.settings() + settings_of(options) + saving.settings(), given);
  how.scenarios = scenarios_from(scenarios, options);
  fits->scenarios = how.scenarios.empty() ? std::vector<Scenario>{{"default", options}} : how.scenarios;
  source.read(options.threads);
  fits->by = source.is_table ? take_groupings(source.input.table, source.request.table.groups, how.contrast)
                             : groupings_from(groupings);

  run_watched(show, [&](const Progress& progress) {
    options.progress = progress;
    fits->summary = source.use([&](const Data& rows) {
      if (!saving.out && !resume)
        return batch(rows, fits->by, options, how, [&](BatchFit fit) { fits->add(std::move(fit)); });
      return fit_and_save(*fits, rows, how, {options, source.request, {}, saving.out, saving.force, resume, true, {}});
    });
  });
  const BatchSummary& summary = fits->summary;
  nb::dict parts;
  parts["json"] = json_object([&](JsonWriter& json) {
    json.member("by", summary.by);
    json.member("contrast", summary.contrast);
    json.member("groups", summary.groups);
    json.member("ok", summary.ok);
    json.member("unconverged", summary.unconverged);
    json.member("failed", summary.failed);
  });
  parts["text"] = overview_text(summary);
  parts["html"] = later([fits] { return report_html(fits->summary); });
  parts["fits"] = HeldFits{fits};
  parts["tables"] = nb::cpp_function([fits] { return summary_tables(*fits); });
  parts["contrasts"] = nb::cpp_function([fits] { return contrast_table(*fits); });
  return parts;
}

}  // namespace

void bind_batch(nb::module_& module) {
  nb::class_<HeldFits>(module, "Fits")
      .def("__len__", [](const HeldFits& held) { return held.fits->size(); })
      .def("__getitem__", &fit_at);
  module.def("batch", &run_python_batch, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace manychain::python
