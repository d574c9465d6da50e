// A fit or a diagnosis as text for people.
#pragma once

#include <string>
#include <vector>

#include "host/files/text.hpp"
#include "manychain/fit.hpp"

namespace manychain {

struct Fact {
  std::string label, text;
};

/// The parts that the terminal and the report share. A table's first row is its header.
std::vector<Fact> model_facts(const Fit& fit);
std::vector<Fact> run_facts(const Fit& fit);
std::vector<TextRow> parameter_rows(const Diagnosis& diagnosis);
std::vector<TextRow> mode_rows(const Fit& fit);  ///< Of the heaviest few.

/// These lay out the lines of a summary's head, each under a label.
std::string facts_text(const std::vector<Fact>& facts);
std::string priors_text(const std::vector<std::string>& priors);
std::string problems_text(const std::vector<Problem>& problems);

/// One sentence on whether to trust the draws, then each problem.
std::string verdict_text(const Diagnosis& diagnosis);

/// The verdict and the table of parameters.
std::string summary_text(const Diagnosis& diagnosis);

/// The verdict, the model and its priors, the run, the parameters, the modes if several, and the evidence.
std::string summary_text(const Fit& fit);

}  // namespace manychain
