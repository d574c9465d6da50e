"""manychain bench, on cases that take milliseconds. No speed is asserted."""

import csv
import re
from pathlib import Path
from typing import Any

import pytest
from command import output_of, refusal_of, strict_json

SMALL = ("--repeats", "1", "--seconds", "1e-4", "--device", "cpu")


def cases_of(*arguments: str) -> Any:
    return strict_json(output_of("bench", *SMALL, "--steps-only", "--json", *arguments))["cases"]


def test_ranges_and_lists() -> None:
    cases = cases_of("--chains", "2:250", "-k", "1:3,5", "-n", "20", "--threads", "1:3", "--threads", "7")
    found = {sweep: [case[sweep] for case in cases if case["sweep"] == sweep] for sweep in ("chains", "k", "threads")}
    assert found == {"chains": [2, 20, 200, 250], "k": [1, 2, 3, 5], "threads": [1, 2, 3, 7]}
    assert all(case["steps_per_second"]["median"] > 0 for case in cases)
    assert all(case["ess_per_second"]["median"] is None and case["converged"] is None for case in cases)


def test_every_family_at_few_components_and_many() -> None:
    families = refusal_of("bench", "--family", "none").partition("Choose from:")[2].replace(" ", "").strip()
    for k in "1", "12":
        cases = cases_of("--family", families, "-k", k, "--chains", "16", "-n", "120")
        assert [(case["family"], case["note"]) for case in cases] == [(name, "") for name in families.split(",")]


def test_saved_files_hold_the_printed_figures(tmp_path: Path) -> None:
    printed = output_of("bench", *SMALL, "--chains", "64", "-n", "1e2,2e2", "--csv", "--out", tmp_path / "run")
    assert (tmp_path / "run" / "summary.csv").read_text() == printed
    saved = strict_json((tmp_path / "run" / "run.json").read_text())
    assert saved["hardware"]["cores"] >= 1
    assert saved["options"]["n"] == ["1e2,2e2"]
    for line, case in zip(csv.DictReader(printed.splitlines()), saved["cases"], strict=True):
        assert (int(line["n"]), line["converged"]) == (case["n"], "true")
        assert float(line["ess_per_second_most"]) == case["ess_per_second"]["most"]
        assert float(line["memory_bytes"]) == case["memory_bytes"] > 0
    assert "Throughput" in (tmp_path / "run" / "report.html").read_text()
    assert "--force" in refusal_of("bench", "--out", tmp_path / "run")


def test_one_case_as_a_table() -> None:
    text = output_of("bench", *SMALL, "--chains", "1", "-n", "50")
    assert re.search(r"^n +1 +50 +2 +normal +single", text, re.MULTILINE)
    assert "did not converge: one-chain" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-n 1e3,2e8", "-n must lie between"),
        ("--chains 1e9", "--chains must lie between"),
        ("-k 2,33", "-k must lie between"),
        ("-k 1:1e9", "at most 100 values"),
        ("--chains 10:1", "rising"),
        ("--chains 0:10", "rising"),
        ("--chains 1,,2", "chains"),
        ("--precision auto", "single"),
        ("--repeats 0", "--repeats"),
        ("--seconds 0", "--seconds"),
        ("--csv --json", "one of --csv and --json"),
    ],
)
def test_bad_options_are_refused(tmp_path: Path, arguments: str, message: str) -> None:
    assert message in refusal_of("bench", *arguments.split(), "--out", tmp_path / "run")
    assert not any(tmp_path.iterdir())
