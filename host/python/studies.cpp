// Binds predict, sensitivity, landscape, simulate and calibrate.
#include "host/files/analysis_folders.hpp"
#include "host/files/analysis_options.hpp"
#include "host/files/calibration_files.hpp"
#include "host/files/fit_json.hpp"
#include "host/files/landscape_files.hpp"
#include "host/files/option_tables.hpp"
#include "host/files/predict_files.hpp"
#include "host/files/sensitivity_files.hpp"
#include "host/files/study_options.hpp"
#include "host/python/results.hpp"
#include "manychain/report.hpp"

namespace manychain::python {
namespace {

/// Calls `work(options)` under `run_watched`, and saves the folder that `folder_at(path, force)` describes, if any.
template <class FolderAt, class Work>
void run_and_save(nb::handle show, Options options, const Saving& saving, const FolderAt& folder_at, const Work& work) {
  std::optional<RunFolder> folder;
  if (saving.out) check_folder(folder.emplace(folder_at(*saving.out, saving.force)));
  run_watched(show, [&](const Progress& progress) {
    options.progress = progress;
    work(options);
    if (folder) save_folder(*folder);
  });
}

nb::dict run_predict(const HeldRun& held, nb::handle columns, const Given& given, nb::handle show) {
  PredictOptions how;
  assign_all(settings_of(how), given);
  const Data points = data_from(columns);
  const auto result = std::make_shared<Prediction>();
  run_watched(show, [&](const Progress& progress) {
    how.progress = progress;
    *result = predict(*held.run, points, how);
  });
  nb::list values, series;
  for (const Column& column : result->points) values.append(view_of(result, column.values));
  for (const Series& one : series_of(*result)) {
    nb::list arrays;
    for (const std::vector<double>* array : one.values) arrays.append(view_of(result, *array));
    series.append(nb::make_tuple(one.name, one.by_component, arrays));
  }
  nb::dict parts;
  parts["json"] = json_object([&](JsonWriter& json) { write_members(json, *result, false); });
  parts["html"] = later([result, run = held.run] { return report_html(*result, *run); });
  parts["value"] = values;
  parts["label"] = view_of(result, result->label);
  parts["series"] = series;
  return parts;
}

nb::dict run_sensitivity(nb::handle data, const Given& given, nb::handle show) {
  Source source(data);
  Options options;
  SensitivityOptions how;
  Saving saving;
  const Settings settings =
      source.settings() + model_settings(options) + sensitivity_settings(how, options) + machine_settings(options);
  assign_all(settings + saving.settings(), given);
  source.read(options.threads);
  const auto study = std::make_shared<Sensitivity>();
  run_and_save(
      show, options, saving,
      [&](const std::string& path, bool force) {
        return sensitivity_folder({path, force, {}, settings}, *study);
      },
      [&](const Options& watched) {
        *study = source.use([&](const Data& rows) { return sensitivity(rows, watched, how); });
      });
  nb::dict parts;
  parts["json"] = json_line(*study);
  parts["text"] = summary_text(*study);
  parts["html"] = later([study] { return report_html(*study); });
  parts["chains"] = later([study] { return chains_csv(*study); });
  return parts;
}

nb::dict run_landscape(nb::handle data, const Given& given, nb::handle show) {
  Source source(data);
  Options options;
  LandscapeOptions how;
  Saving saving;
  const Settings settings = source.settings() + model_settings(options) + settings_of(how) + machine_settings(options);
  assign_all(settings + saving.settings(), given);
  source.read(options.threads);
  const auto result = std::make_shared<Landscape>();
  run_and_save(
      show, options, saving,
      [&](const std::string& path, bool force) {
        return landscape_folder({path, force, {}, settings}, *result);
      },
      [&](const Options& watched) {
        *result = source.use([&](const Data& rows) { return landscape(rows, watched, how); });
      });
  nb::dict parts;
  parts["json"] = json_line(*result);
  parts["text"] = summary_text(*result);
  parts["html"] = later([result] { return report_html(*result); });
  return parts;
}

/// (the data of all groups as `data_from` takes them, each row's component, the names, each group's truth in turn).
nb::tuple run_simulate(const Given& given, nb::handle show) {
  Design design;
  std::int64_t groups = 1;
  Options options;
  options.k = 0;
  assign_all(simulate_settings(design, groups, options) + model_settings(options), given);
  const auto all = std::make_shared<Simulation>();
  const auto extend = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  run_watched(show, [&](const Progress& progress) {
    simulate(design, options, groups, [&](Simulation one) {
      progress("groups", static_cast<double>(one.group) / static_cast<double>(groups));
      if (one.data.trials) one.data.columns.push_back(*std::exchange(one.data.trials, std::nullopt));
      if (one.group == 0) {
        *all = std::move(one);
        return;
      }
      for (std::size_t c = 0; c < one.data.columns.size(); ++c)
        extend(all->data.columns[c].values, one.data.columns[c].values);
      extend(all->component, one.component);
      extend(all->truth, one.truth);
    });
  });
  return nb::make_tuple(view_of(all, all->data), view_of(all, all->component), all->names, view_of(all, all->truth));
}

nb::dict run_calibrate(const Given& given, nb::handle show) {
  CalibrateOptions how;
  Options options;
  options.k = 0;
  Saving saving;
  assign_all(settings_of(how) + settings_of(options) + saving.settings(), given);
  const auto designs = std::make_shared<std::vector<Calibration>>();
  run_and_save(
      show, options, saving,
      [&](const std::string& path, bool force) { return calibration_folder(path, force, *designs, how, options, {}); },
      [&](const Options& watched) { *designs = calibrate(how, watched); });
  Texts texts;
  for (const Calibration& design : *designs) texts.push_back(summary_text(design));
  nb::dict parts;
  parts["json"] = json_object([&](JsonWriter& json) {
    json.key("designs").array([&] {
      for (const Calibration& design : *designs) json.object([&] { write_members(json, design); });
    });
  });
  parts["text"] = joined(texts, "\n");
  parts["html"] = later([designs] { return report_html(*designs); });
  return parts;
}

}  // namespace

void bind_studies(nb::module_& module) {
  const auto show = nb::arg().none();
  module.def("predict", &run_predict, nb::arg(), nb::arg(), nb::arg(), show);
  module.def("sensitivity", &run_sensitivity, nb::arg(), nb::arg(), show);
  module.def("landscape", &run_landscape, nb::arg(), nb::arg(), show);
  module.def("simulate", &run_simulate, nb::arg(), show);
  module.def("calibrate", &run_calibrate, nb::arg(), show);
}

}  // namespace manychain::python
