"""sensitivity, predict and landscape from the command line, and the reference cases that they must reproduce."""

import csv
import io
import math
from pathlib import Path
from typing import Any

import pytest
from command import BRIEF, EXAMPLE, ROOT, manychain, output_of, refusal_of, strict_json

REFERENCE = ROOT.parent / "shared" / "reference"
SMALL = ("--chains", "64", "--steps", "50")


def json_of(*arguments: str | Path, **how: Any) -> Any:
    return strict_json(output_of(*arguments, "--json", **how))


def rows_of(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def reference_case(name: str) -> tuple[Any, list[str]]:
    """The case, and its data and options as arguments."""
    if not REFERENCE.is_dir():
        pytest.skip("the reference cases are absent")
    cases = strict_json((REFERENCE / "cases.json").read_text())
    case = next(case for case in cases if case["name"] == name)
    return case, [str(REFERENCE / case["data"]), *case["args"]]


@pytest.fixture(scope="module")
def run(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("predict") / "run"
    output_of("fit", EXAMPLE, "--chains", "128", "--ess", "1000", "--out", folder)
    return folder


def test_a_table_comes_back_whole_with_columns_added(run: Path) -> None:
    table = 'who,label,minutes\n=1+1,a,50\n"Lee, J",b,NA\nc,c,85\n'
    rows = rows_of(output_of("predict", run, "-", input=table))
    assert [(row["who"], row["label"], row["predicted_label"]) for row in rows] == [
        ("'=1+1", "a", "0"),
        ("Lee, J", "b", ""),
        ("c", "c", "1"),
    ]
    (point,) = json_of("predict", run, "--at", "85")["points"]
    assert point["value"] == 85
    assert float(rows[2]["density"]) == pytest.approx(point["density"], rel=1e-6)
    for figure in ("membership", "membership_q5", "membership_q95", "likeliest"):
        assert float(rows[2][f"{figure}[1]"]) == pytest.approx(point[figure][1], rel=1e-6)


def test_new_points_may_have_another_name_or_none(run: Path) -> None:
    expected = json_of("predict", run, "--at", "60,70")["points"]
    assert json_of("predict", run, "-", input="60\n70\n")["points"] == expected
    assert json_of("predict", run, "-", "--column", "x", input="x\n60\n70\n")["points"] == expected
    assert "no column 'minutes'" in refusal_of("predict", run, "-", input="x\n60\n70\n")


def test_predict_refuses_bad_points_and_keeps_the_run(run: Path) -> None:
    assert "--at" in refusal_of("predict", run)
    assert "--at" in refusal_of("predict", run, "--at", "abc")
    assert "line 3" in refusal_of("predict", run, "-", input="minutes\n1\n1e200\n")
    assert "not a saved run" in refusal_of("predict", run.parent, "--at", "1")
    assert "saved run itself" in refusal_of("predict", run, "--at", "1", "--out", run, "--force")


def test_predictions_from_an_unconverged_run_say_so(tmp_path: Path) -> None:
    output_of("fit", EXAMPLE, *BRIEF, "--out", tmp_path / "run")
    done = manychain("predict", tmp_path / "run", EXAMPLE)
    assert done.returncode == 3
    assert "not converged" in done.stderr
    assert len(rows_of(done.stdout)) == 300


def test_each_command_saves_its_tables(run: Path, tmp_path: Path) -> None:
    printed = output_of("predict", run, EXAMPLE, "--out", tmp_path / "predict")
    assert (tmp_path / "predict" / "predictions.csv").read_text() == printed

    study = json_of(
        "sensitivity", EXAMPLE, *SMALL, "--starts", "map,grid", "--init", "mu=[1,2]", "--out", tmp_path / "s"
    )
    assert list(study["starts"]) == ["map", "grid", "mu=[1,2]"]
    assert [row["start"] for row in rows_of((tmp_path / "s" / "summary.csv").read_text())] == list(study["starts"])
    assert len(rows_of((tmp_path / "s" / "chains.csv").read_text())) == 3 * 64
    assert strict_json((tmp_path / "s" / "run.json").read_text())["options"]["steps"] == 50
    assert "--force" in refusal_of("sensitivity", EXAMPLE, "--out", tmp_path / "s")

    found = json_of("landscape", EXAMPLE, "-k", "1", "--points", "5", "--out", tmp_path / "l")
    row = rows_of((tmp_path / "l" / "landscape.csv").read_text())[7]
    assert [float(cell) for cell in row.values()] == [
        found["x"][2],
        found["y"][1],
        found["prior"][1][2],
        found["posterior"][1][2],
    ]


def test_a_landscape_needs_no_data_if_the_priors_are_given() -> None:
    axes = ("--axis", "rate[0]=0:4:3", "--axis", "rate[1]=0:1:2")
    found = json_of("landscape", "--family", "poisson", "--prior", "rate ~ exponential([0.5, 2])", *axes)
    assert found["posterior"][1] == pytest.approx([math.exp(-x / 2 - 2) for x in (0, 2, 4)], rel=1e-6)
    assert "--prior" in refusal_of("landscape", "--family", "poisson", *axes)


def test_the_summaries_for_people(run: Path) -> None:
    assert "<- label" in output_of("predict", run, "--at", "60")
    assert "true mass" in output_of("sensitivity", EXAMPLE, *SMALL)
    assert "no other free parameter" in output_of("landscape", EXAMPLE, "-k", "1")


def test_membership_at_175_in_the_two_cluster_case(tmp_path: Path) -> None:
    case, arguments = reference_case("two_clusters")
    fit = json_of("fit", *arguments, "--out", tmp_path / "run")
    ess = min(parameter["ess"] for parameter in fit["parameters"].values())
    (point,) = json_of("predict", tmp_path / "run", "--at", "175")["points"]
    mean, share = case["predict"]["mean_probability"], case["predict"]["share_likelier"]
    sd = (point["membership_q95"][0] - point["membership_q5"][0]) / 3.3
    assert abs(point["membership"][0] - mean["value"]) < 4 * math.hypot(sd / math.sqrt(ess), mean["mcse"])
    assert abs(point["likeliest"][0] - share["value"]) < 4 * math.hypot(math.sqrt(share["value"] / ess), share["mcse"])


def test_the_trap_of_the_two_cluster_case() -> None:
    study = json_of("sensitivity", *reference_case("two_clusters")[1], "--chains", "2048", "--steps", "1000")
    assert study["starts"]["map"]["steps_to_converge"] == 0 < study["starts"]["prior"]["steps_to_converge"]
    shares = study["starts"]["grid"]["mode_shares"]
    trap = study["modes"][shares.index(max(shares[1:]))]
    assert [trap["parameters"]["mu[0]"], trap["parameters"]["mu[1]"]] == pytest.approx([200, 154], abs=1)
    assert trap["mass"] < 1e-12
    assert study["recommendation"]["start"] in ("map", "data")


def test_the_two_modes_case_does_not_recommend_the_map() -> None:
    case, arguments = reference_case("two_modes")
    study = json_of("sensitivity", *arguments, "--starts", "map,prior", "--chains", "1024")
    masses = sorted((mode["value"] for mode in case["modes"].values()), reverse=True)
    assert [mode["mass"] for mode in study["modes"][:2]] == pytest.approx(masses, abs=4 * math.sqrt(0.16 / 10_000))
    assert study["starts"]["map"]["mode_shares"][1] < 0.01 < 0.4 < study["starts"]["prior"]["mode_shares"][1]
    assert study["recommendation"]["start"] is None


@pytest.mark.parametrize(
    "model",
    [("--family", "lognormal"), ("--family", "weibull"), ("--truncate", "40:"), ("--rounded", "1", "--equal-scale")],
)
def test_other_models_have_densities_that_integrate_to_one(model: tuple[str, ...], tmp_path: Path) -> None:
    table = "y\n" + "".join(f"{value}\n" for value in (*range(41, 56), *range(44, 53), *range(70, 90), *range(75, 85)))
    output_of("fit", "-", *model, "--chains", "64", "--ess", "200", "--out", tmp_path / "run", input=table)
    step = 1 if "--rounded" in model else 0.125
    grid = "".join(f"{step * (i + (0 if step == 1 else 0.5))}\n" for i in range(int(200 / step)))
    points = json_of("predict", tmp_path / "run", "-", input=grid)["points"]
    assert step * sum(point["density"] for point in points) == pytest.approx(1, abs=2e-3)
    found = json_of("landscape", "-", *model, "--points", "61", input=table)
    assert found["mass_in_window"]["posterior"] == pytest.approx(0.99, abs=0.04)
