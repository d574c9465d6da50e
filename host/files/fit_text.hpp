// A fit or a diagnosis as text for people.
#pragma once

#include <string>

#include "manychain/fit.hpp"

namespace manychain {

/// One sentence on whether to trust the draws, then each problem.
std::string verdict_text(const Diagnosis& diagnosis);

/// The verdict and the table of parameters.
std::string summary_text(const Diagnosis& diagnosis);

/// The verdict, the model and its priors, the run, the parameters, the modes if several, and the evidence.
std::string summary_text(const Fit& fit);

}  // namespace manychain
