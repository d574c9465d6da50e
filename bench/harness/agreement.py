"""Whether two samplers found the same posterior."""

import math
import re
from collections.abc import Mapping

from harness.tables import Check

Summaries = Mapping[str, Mapping[str, float]]


def standard_error(summary: Mapping[str, float]) -> float:
    return summary.get("mcse") or summary["sd"] / math.sqrt(summary["ess"])


def misfit(found: Summaries, trusted: Summaries) -> float:
    """The worst gap in a mean or an sd, as a share of the gap allowed: five standard errors, and a little for bias."""
    shares = []
    for name, want in trusted.items():
        got = found[name]
        noise = 5 * math.hypot(standard_error(got), standard_error(want))
        shares.append(abs(got["mean"] - want["mean"]) / (noise + 0.02 * want["sd"]))
        shares.append(abs(got["sd"] - want["sd"]) / (2 * noise + 0.1 * want["sd"]))  # heavy tails make an sd noisier
    return max(shares) if all(map(math.isfinite, shares)) else math.inf


def reversed_components(summaries: Summaries) -> Summaries:
    last = sum(name.startswith("w[") for name in summaries) - 1
    return {re.sub(r"(?<=\[)\d+", lambda k: str(last - int(k[0])), name): s for name, s in summaries.items()}


def same_posterior(*pairs: tuple[Summaries, Summaries]) -> Check:
    """For each of a peer's posteriors with manychain's. A peer numbers components by rising mean, or by falling."""
    worst = max(min(misfit(theirs, ours), misfit(reversed_components(theirs), ours)) for theirs, ours in pairs)
    return Check("yes" if worst <= 1 else f"no: {worst:.1f} times the gap allowed", worst <= 1)
