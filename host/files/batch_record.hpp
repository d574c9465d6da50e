// A batch's unit as JSON and CSV. Workers render it, so that the thread that writes only copies bytes.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "host/batch/plan.hpp"
#include "host/files/json.hpp"

namespace manychain {

/// The numbers of a `Contrast`, under the names that JSON and CSV give them.
inline constexpr std::array<std::pair<std::string_view, double Contrast::*>, 6> differences = {{
    {"mean", &Contrast::mean},
    {"sd", &Contrast::sd},
    {"q5", &Contrast::q5},
    {"q50", &Contrast::q50},
    {"q95", &Contrast::q95},
    {"p_positive", &Contrast::p_positive},
}};

/// What the journal keeps of a unit. A change here raises the journal's format.
struct Record {
  std::vector<Note> notes;
  std::vector<std::string> json;  ///< An object for each K, without its contrasts.
  std::string summary;            ///< Rows of summary.csv.
  std::string draws;              ///< Rows of draws.csv.
};

/// A packed `Record`, with only the notes unless `rendered`.
std::string packed_record(const BatchPlan& plan, Unit unit, bool rendered);
Record unpacked_record(std::string_view bytes);

/// The fit's members, with its group, scenario, status and probability. `by` names the groupings.
void write_members(JsonWriter& json, const BatchFit& fit, const std::vector<Grouping>& by);

/// Appends a line for each K, with its contrasts if the batch has any.
void append_json_lines(std::string& out, const BatchPlan& plan, const Record& record,
                       const std::vector<std::vector<Contrast>>& contrasts);

/// Each with its line ending.
std::string batch_summary_header(const BatchPlan& plan);
std::string batch_draws_header(const BatchPlan& plan);
std::string contrasts_header(const BatchPlan& plan);

void append_contrast_rows(std::string& out, const BatchPlan& plan, const std::vector<Contrast>& contrasts);

}  // namespace manychain
