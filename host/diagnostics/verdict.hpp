// The verdict on a run, in plain words.
#pragma once

#include <span>

#include "host/diagnostics/summarise.hpp"
#include "manychain/diagnose.hpp"

namespace manychain::diagnostics {

/// The chance that a converged run fails one kind of test, over all its parameters. There are five such kinds: nested
/// R-hat, drift, frozen chains, and the checks of `ess` by chain and by superchain.
inline constexpr double false_alarm_for_each_kind = 1.5e-4;

/// Sets the problems, the frozen chains and `converged` of a diagnosis whose parameters are summarised.
void give_verdict(const Study& study, const DiagnoseOptions& options, std::span<const Evidence> evidence,
                  Diagnosis& diagnosis);

}  // namespace manychain::diagnostics
