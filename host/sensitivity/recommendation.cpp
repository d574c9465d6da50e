// Picks the start that settles first, and says what is wrong with those that never do.
#include "host/sensitivity/recommendation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace manychain {
namespace {

std::string called(const Start& start) {
  if (start.name == "map") return "the MAP";
  if (start.name == "data") return "the moment estimates";
  return start.name == "prior" || start.name == "grid" ? "the " + start.name : "'" + start.name + "'";
}

std::string percent(double share) { return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.095 ? 1 : 0); }

/// Why the chains of this start are not yet draws of the posterior.
std::string fault_of(const Sensitivity& study, const Start& start) {
  const auto chains = static_cast<double>(start.chains);
  double trapped = 0;
  double widest_gap = 0;
  std::string mismatch;
  for (std::size_t m = 0; m < study.modes.size(); ++m) {
    const Attractor& mode = study.modes[m];
    const double excess = start.mode_shares[m] - mode.mass * (1 - start.stuck);
    const double gap = excess < 0 ? -1.2 * excess : excess;  // of two equal gaps, the mode that is missed says more
    if (mode.trap) trapped += start.mode_shares[m];
    if (mode.trap || gap < std::max({widest_gap, 0.02, 3 * std::sqrt(mode.mass / chains)})) continue;
    widest_gap = gap;
    mismatch = fmt::format("mode {} gets {} of the chains but holds {} of the mass", m, percent(start.mode_shares[m]),
                           percent(mode.mass));
  }
  const bool several = study.modes.size() > 1 && !study.modes[1].trap;
  std::string fault = "the chains have not settled";
  if (start.stuck > 0.002) fault = percent(start.stuck) + " of the chains never converge";
  if (trapped > 0.002 && 2 * trapped > start.stuck) fault = percent(trapped) + " of the chains end in a trap";
  if (several && widest_gap > trapped) fault = mismatch;
  if (!(start.largest_bias >= Sensitivity::bias_limit)) return fmt::format("From {}, {}.", called(start), fault);
  return fmt::format("From {}, {}, and {} is biased by {:.{}f} sd.", called(start), fault, start.most_biased,
                     start.largest_bias, start.largest_bias < 10 ? 2 : 0);
}

}  // namespace

Recommendation recommend(const Sensitivity& study) {
  const Start& best = *std::ranges::min_element(study.starts, {}, [](const Start& start) {
    return std::pair(start.burn_in.value_or(INT64_MAX), start.largest_bias);
  });
  Recommendation advice;
  if (!study.reference.converged) {
    advice.message =
        "The reference fit has not converged, so no start can be recommended: the figures are measured against it. "
        "Mend its problems first.";
    return advice;
  }
  if (best.burn_in) {
    advice = {best.name, best.burn_in,
              fmt::format("Start from {} and burn in for {} steps.", called(best), *best.burn_in)};
  } else {
    advice.message = fmt::format(
        "No start is good enough for {} steps of plain Metropolis. Use manychain fit with its default --init auto and "
        "--moves auto, which seed every mode and jump between them, and burn in for as long as they need.",
        study.steps);
    if (const double noise = 1 / std::sqrt(best.chains); 2.5 * noise > Sensitivity::bias_limit) {
      advice.message +=
          fmt::format(" With so few chains, noise alone gives a bias of about {:.2f} sd: use more.", noise);
    }
  }
  for (const Start& start : study.starts) {
    if (&start == &best && best.burn_in) continue;
    advice.message +=
        ' ' + (start.burn_in ? fmt::format("From {}, the chains need {} steps.", called(start), *start.burn_in)
                             : fault_of(study, start));
  }
  return advice;
}

}  // namespace manychain
