// Each struct's plain fields are listed once, in a function that both the writer and the reader walk.
#include "host/files/fit_json.hpp"

#include <type_traits>

#include "host/files/fit_csv.hpp"

namespace manychain {
namespace {

template <class Given, class Wanted>
concept Is = std::same_as<std::remove_const_t<Given>, Wanted>;

void fields(Is<Problem> auto& problem, const auto& field) {
  field("kind", problem.kind);
  field("message", problem.message);
  field("advice", problem.advice);
}

void fields(Is<Summary> auto& summary, const auto& field) {
  for (const Statistic& statistic : statistics) field(statistic.name, summary.*statistic.value);
  field("autocorrelation", summary.autocorrelation);
}

void fields(Is<Diagnosis> auto& diagnosis, const auto& field) {
  field("converged", diagnosis.converged);
  field("problems", diagnosis.problems);
  field("frozen_chains", diagnosis.frozen_chains);
}

void fields(Is<Mode> auto& mode, const auto& field) {
  field("mass", mode.mass);
  field("log_posterior", mode.log_posterior);
  field("log_likelihood", mode.log_likelihood);
}

void fields(Is<Estimate> auto& estimate, const auto& field) {
  field("value", estimate.value);
  field("se", estimate.se);
}

void fields(Is<Comparison> auto& comparison, const auto& field) {
  field("k", comparison.k);
  field("log_evidence", comparison.log_evidence.value);
  field("se", comparison.log_evidence.se);
  field("probability", comparison.probability);
  field("converged", comparison.converged);
}

void fields(Is<Seconds> auto& seconds, const auto& field) {
  field("read", seconds.read);
  field("map", seconds.map);
  field("burn_in", seconds.burn_in);
  field("sampling", seconds.sampling);
  field("evidence", seconds.evidence);
  field("diagnostics", seconds.diagnostics);
}

void fields(Is<Fit> auto& fit, const auto& field) {
  field("observations", fit.observations);
  field("rows_skipped", fit.rows_skipped);
  field("columns", fit.columns);
  field("family", fit.family);
  field("k", fit.k);
  field("equal_scale", fit.equal_scale);
  field("priors", fit.priors);
  field("device", fit.device);
  field("hardware", fit.hardware);
  field("precision", fit.precision);
  field("chains", fit.draws.chains);
  field("superchain_size", fit.superchain_size);
  field("burn_in", fit.burn_in);
  field("draws", fit.draws.draws);
  field("thin", fit.thin);
  field("seed", fit.seed);
  field("nodes", fit.nodes);
  field("audit_error", fit.audit_error);
  field("log_evidence", fit.log_evidence);
  field("seconds", fit.seconds);
}

template <class T>
concept List = requires(T list) {
  list.emplace_back();
};
template <class T>
concept Optional = requires(T optional) {
  optional.has_value();
};
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

template <class T>
void write_fields(JsonWriter& json, const T& item);

template <class T>
void write(JsonWriter& json, const T& item) {
  if constexpr (Plain<T>) {
    json.value(item);
  } else if constexpr (Optional<T>) {
    item ? write(json, *item) : json.null();
  } else if constexpr (List<T>) {
    json.array([&] {
      for (const auto& element : item) write(json, element);
    });
  } else {
    json.object([&] { write_fields(json, item); });
  }
}

template <class T>
void write_fields(JsonWriter& json, const T& item) {
  fields(item, [&](std::string_view name, const auto& value) { write(json.key(name), value); });
}

template <class T>
void read(const JsonView& json, T& item) {
  if constexpr (Plain<T>) {
    item = json.as<T>();
  } else if constexpr (Optional<T>) {
    read(json, item.emplace());
  } else if constexpr (List<T>) {
    for (const JsonView& element : json.elements()) read(element, item.emplace_back());
  } else {
    fields(item, [&](std::string_view name, auto& value) {
      if (json.has(name)) read(json[name], value);
    });
  }
}

void write_mode(JsonWriter& json, const Mode& mode, const Fit& fit) {
  json.object([&] { write_members(json, mode, fit); });
}

Mode read_mode(const JsonView& json, const Fit& fit) {
  Mode mode;
  read(json, mode);
  const JsonView values = json["parameters"];
  for (const Summary& parameter : fit.parameters) mode.parameters.push_back(values[parameter.name].as<double>());
  return mode;
}

}  // namespace

void write_members(JsonWriter& json, const Diagnosis& diagnosis) {
  write_fields(json, diagnosis);
  json.key("parameters").object([&] {
    for (const Summary& parameter : diagnosis.parameters) write(json.key(parameter.name), parameter);
  });
}

void write_members(JsonWriter& json, const Mode& mode, const Fit& fit) {
  write_fields(json, mode);
  json.key("parameters").object([&] {
    for (std::size_t i = 0; i < mode.parameters.size(); ++i) json.member(fit.parameters[i].name, mode.parameters[i]);
  });
}

void write_verdict(JsonWriter& json, bool converged, const std::vector<Problem>& problems) {
  json.member("converged", converged);
  write(json.key("problems"), problems);
}

void write_members(JsonWriter& json, const Fit& fit) {
  write_members(json, static_cast<const Diagnosis&>(fit));
  write_fields(json, fit);
  json.key("acceptance").object([&] {
    for (const auto& [move, rate] : fit.acceptance) json.member(move, rate);
  });
  json.key("map");
  fit.map ? write_mode(json, *fit.map, fit) : json.null();
  json.key("modes").array([&] {
    for (const Mode& mode : fit.modes) write_mode(json, mode, fit);
  });
  if (!fit.comparison.empty()) write(json.key("comparison"), fit.comparison);
}

Fit read_fit(const JsonView& object) {
  Fit fit;
  read(object, static_cast<Diagnosis&>(fit));
  read(object, fit);
  for (const auto& [name, summary] : object["parameters"].members()) {
    read(summary, fit.parameters.emplace_back());
    fit.parameters.back().name = name;
  }
  for (const auto& [move, rate] : object["acceptance"].members()) fit.acceptance.emplace_back(move, rate.as<double>());
  if (object.has("map")) fit.map = read_mode(object["map"], fit);
  for (const JsonView& mode : object["modes"].elements()) fit.modes.push_back(read_mode(mode, fit));
  if (object.has("comparison")) read(object["comparison"], fit.comparison);
  return fit;
}

}  // namespace manychain
