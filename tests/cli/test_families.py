"""Every family and kind of observation through every command, and labels on real data."""

import csv
import io
import math
from collections import Counter
from pathlib import Path

import pytest
from command import BRIEF, ROOT, fit_json, output_of, refusal_of, strict_json

DATA = ROOT.parent / "shared" / "data"
NORMAL = "mu=[0,6] sigma=1"
Y = "--column y"

# The family, its truth, and the options that read the table of `table_of`.
CASES = {
    "student-t": ("student-t", f"{NORMAL} nu=6", Y),
    "lognormal": ("lognormal", NORMAL, Y),
    "gamma": ("gamma", "shape=9 rate=[9,1]", Y),
    "exponential": ("exponential", "rate=[1,0.01]", Y),
    "weibull": ("weibull", "shape=3 scale=[1,9]", Y),
    "binomial": ("binomial", "p=[0.2,0.8]", f"{Y} --trials n"),
    "negative-binomial": ("negative-binomial", "mu=[3,60] phi=8", Y),
    "mvnormal": ("mvnormal", "mu=[[0,0],[5,5]] sigma=1 corr=[0.6,-0.6]", "--column y0 --column y1"),
    "censored": ("weibull", "shape=3 scale=[1,9]", "--lower low --upper high"),
    "grouped-counts": ("poisson", "rate=[2,12]", "--lower low --upper high"),
    "rounded": ("student-t", f"{NORMAL} nu=6", f"{Y} --rounded 0.5"),
    "truncated": ("normal", NORMAL, f"{Y} --truncate=-5:"),
    "error": ("normal", NORMAL, f"{Y} --error se"),
}


def rows_of(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def table_of(family: str, truth: str) -> str:
    """Two groups, with trials, errors, and the values censored above 11."""
    trials = ["--trials", "30"] if family == "binomial" else []
    design = ["-n", "40", "--groups", "2", "--family", family, "--truth", f"w=[0.5,0.5] {truth}", *trials]
    rows = rows_of(output_of("simulate", *design))
    for row in rows:
        y = row.get("y", "0")
        row |= {"n": "30", "se": "0.3"} | ({"low": "11", "high": ""} if float(y) >= 11 else {"low": y, "high": y})
    return "\n".join(",".join(cells) for cells in [rows[0], *(row.values() for row in rows)]) + "\n"


@pytest.mark.parametrize("case", CASES)
def test_every_command(case: str, tmp_path: Path) -> None:
    family, truth, reading = CASES[case]
    table = tmp_path / "table.csv"
    table.write_text(table_of(family, truth))
    model = [str(table), "--family", family, *reading.split()]
    fit = fit_json(*model, "--chains", "64", "--ess", "500", "--out", tmp_path / "run")
    assert fit["converged"]
    assert math.isfinite(fit["log_evidence"]["value"])
    assert (tmp_path / "run" / "report.html").is_file()

    predicted = rows_of(output_of("predict", tmp_path / "run", table))
    assert sum(row["label"] == row["component"] for row in predicted) >= 0.9 * len(predicted)

    groups = [strict_json(line) for line in output_of("batch", *model, "--by", "group", "--json").splitlines()]
    assert [group["observations"] for group in groups] == [40, 40]
    assert all(group["parameters"].keys() == fit["parameters"].keys() for group in groups)

    starts = strict_json(output_of("sensitivity", *model, "--chains", "32", "--steps", "20", "--json"))["starts"]
    assert starts["map"]["stuck"] == 0

    axes = []
    names = ["w[0]", list(fit["parameters"])[-1]]
    for name in names:
        axes += ["--axis", f"{name}={fit['parameters'][name]['q5']}:{fit['parameters'][name]['q95']}:8"]
    surface = strict_json(output_of("landscape", *model, *axes, "--json"))
    cell = (surface["x"][1] - surface["x"][0]) * (surface["y"][1] - surface["y"][0])
    assert 0.2 < cell * sum(map(sum, surface["posterior"])) < 1.6


def test_a_histogram_is_read_saved_and_located(tmp_path: Path) -> None:
    bins = ["-", "--bin-upper", "edge", "--counts", "n", "-k", "1"]
    fit = fit_json(*bins, *BRIEF, "--out", tmp_path / "run", input="edge,n\n1,10\n2,30\n3,30\nInf,10\n")
    assert fit["observations"] == 80
    (point,) = strict_json(output_of("predict", tmp_path / "run", "--at", "2", "--json"))["points"]
    assert point["density"] == pytest.approx(0.45, abs=0.1)
    assert "line 4, column 'edge'" in refusal_of("fit", *bins, input="edge,n\n1,10\n3,30\n2,30\n")


def adjusted_rand_index(pairs: list[tuple[str, str]]) -> float:
    def together(counts: Counter[object]) -> int:
        return sum(math.comb(count, 2) for count in counts.values())

    first, second = (together(Counter(pair[side] for pair in pairs)) for side in (0, 1))
    chance = first * second / math.comb(len(pairs), 2)
    return (together(Counter(pairs)) - chance) / ((first + second) / 2 - chance)


@pytest.mark.parametrize(
    ("name", "columns", "least"),
    [
        ("penguins", "bill_length_mm bill_depth_mm flipper_length_mm body_mass_g", 0.9),
        ("iris", "sepal_length sepal_width petal_length petal_width", 0.85),
    ],
)
def test_mvnormal_labels_match_the_species(name: str, columns: str, least: float, tmp_path: Path) -> None:
    if not DATA.is_dir():
        pytest.skip("the shared data are absent")
    table = DATA / f"{name}.csv"
    named = [word for column in columns.split() for word in ("--column", column)]
    length = ["--chains", "128", "--burn-in", "1000", "--draws", "32", "--thin", "20"]
    output_of("fit", table, "--family", "mvnormal", "-k", "3", *named, *length, "--out", tmp_path / "run")
    rows = rows_of(output_of("predict", tmp_path / "run", table))
    assert adjusted_rand_index([(row["species"], row["label"]) for row in rows if row["label"]]) >= least
