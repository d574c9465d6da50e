"""Runs the built command, for the end-to-end tests."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MANYCHAIN = Path(os.environ.get("MANYCHAIN", ROOT / "build" / "manychain")).resolve()
EXAMPLE = ROOT / "examples" / "two_clusters.csv"

# A fit that is over in a few milliseconds, for tests of everything but the sampler. It need not converge.
BRIEF = ("--chains", "64", "--burn-in", "50", "--draws", "8", "--thin", "1")
RESULTS_GIVEN = (0, 3)


def manychain(*arguments: str | Path, **how: Any) -> subprocess.CompletedProcess[str]:
    """`how` goes to `subprocess.run`. Both streams are captured unless it says otherwise."""
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300, **how}
    return subprocess.run([MANYCHAIN, *arguments], text=True, **how)


def output_of(*arguments: str | Path, **how: Any) -> str:
    """Standard output of a command that must give results."""
    done = manychain(*arguments, **how)
    assert done.returncode in RESULTS_GIVEN, done.stderr
    return done.stdout


def refusal_of(*arguments: str | Path, **how: Any) -> str:
    """The message of a command that must be refused as bad input."""
    done = manychain(*arguments, **how)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


def strict_json(text: str) -> Any:
    """Python would otherwise accept NaN and Infinity."""

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def fit_json(*arguments: str | Path, **how: Any) -> Any:
    return strict_json(output_of("fit", *arguments, "--json", **how))


def example_values() -> list[str]:
    return EXAMPLE.read_text().splitlines()[2:]
