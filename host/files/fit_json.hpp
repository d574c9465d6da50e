// A fit or a diagnosis as JSON, and back.
#pragma once

#include "host/files/json.hpp"
#include "manychain/fit.hpp"

namespace manychain {

/// These write members, not braces, so that the caller can add its own to the same object.
void write_members(JsonWriter& json, const Diagnosis& diagnosis);
void write_members(JsonWriter& json, const Fit& fit);
void write_members(JsonWriter& json, const Mode& mode, const Fit& fit);
void write_verdict(JsonWriter& json, bool converged, const std::vector<Problem>& problems);

/// One object on one line, with its line ending, of anything that has a `write_members`.
template <class Result>
std::string json_line(const Result& result) {
  std::string text;
  JsonWriter json(text);
  json.object([&] { write_members(json, result); });
  return text + '\n';
}

/// All but the draws. A field that the object lacks keeps its default, so adding one needs no new format version.
Fit read_fit(const JsonView& object);

}  // namespace manychain
