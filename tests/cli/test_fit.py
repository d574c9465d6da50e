"""What `manychain fit` prints, and how it reads its options and tables."""

import os
import pty
import random
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from command import (
    BRIEF,
    EXAMPLE,
    MANYCHAIN,
    ROOT,
    example_values,
    fit_json,
    manychain,
    output_of,
    refusal_of,
    strict_json,
)


def test_default_fit_recovers_the_simulated_clusters() -> None:
    done = manychain("fit", EXAMPLE, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    fit = strict_json(done.stdout)
    assert (fit["converged"], fit["observations"], fit["rows_skipped"], fit["k"]) == (True, 300, 0, 2)
    for name, truth in {"w[0]": 0.35, "mu[0]": 50, "mu[1]": 80, "sigma[0]": 6, "sigma[1]": 9}.items():
        summary = fit["parameters"][name]
        assert abs(summary["mean"] - truth) < 4 * summary["sd"]


def test_json_has_the_documented_keys() -> None:
    fit = fit_json(EXAMPLE)
    top = "converged problems observations rows_skipped k priors device chains burn_in draws thin seed acceptance"
    assert set(fit) >= {*top.split(), "parameters", "map", "modes", "log_evidence", "seconds"}
    statistics = "mean sd q5 q50 q95 mcse ess ess_bulk ess_tail rhat nested_rhat autocorrelation"
    assert list(fit["parameters"]["mu[0]"]) == statistics.split()
    assert set(fit["map"]) >= {"log_posterior", "log_likelihood", "parameters"}
    assert list(fit["modes"][0]["parameters"]) == list(fit["parameters"])
    assert set(fit["seconds"]) >= {"read", "map", "burn_in", "sampling", "diagnostics"}


def test_table_opens_with_the_verdict_and_shows_priors_and_device() -> None:
    text = output_of("fit", EXAMPLE, "--device", "cpu")
    assert text.startswith("Converged")
    assert re.search(r"^Device +cpu", text, re.MULTILINE)
    for prior in fit_json(EXAMPLE, *BRIEF)["priors"]:
        assert f" {prior}\n" in text


def test_unconverged_run_gives_results_and_exit_3() -> None:
    done = manychain("fit", EXAMPLE, *BRIEF, "--burn-in", "0", "--init", "prior", "--moves", "random-walk")
    assert done.returncode == 3
    assert done.stdout.startswith("NOT CONVERGED")
    assert "Problem" in done.stdout
    assert "mu[1]" in done.stdout


def test_version_names_the_back_ends() -> None:
    assert re.fullmatch(r"manychain \d+\.\d+\.\d+\nback ends: cpu.*\n", output_of("--version"))


def test_examples_of_the_help_run(tmp_path: Path) -> None:
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    examples = re.findall(r"^  manychain (fit examples/.*)", output_of("fit", "--help"), re.MULTILINE)
    assert len(examples) >= 3
    for example in examples:
        assert "mu[0]" in output_of(*shlex.split(example), *BRIEF, cwd=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "start with a command"),
        (["fitt"], "start with a command (fit"),
        (["fit"], "DATA is required"),
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", EXAMPLE, "--chain", "4"], "--chain"),
        (["fit", EXAMPLE, "--chains", "many"], "--chains: 'many' is not a whole number"),
        (["fit", EXAMPLE, "--chains"], "--chains"),
        (["fit", EXAMPLE, "-k", "1:"], "-k: "),
        (["fit", EXAMPLE, "--device", "tpu"], "auto|cpu|cuda"),
        (["fit", EXAMPLE, "--out", "--force"], "--out needs a value"),
        (["fit", EXAMPLE, "--csv-draws"], "--out"),
        (["fit", EXAMPLE, "--config", "absent.toml"], "absent.toml"),
    ],
)
def test_bad_usage_is_refused(arguments: list[str | Path], message: str, tmp_path: Path) -> None:
    assert message in refusal_of(*arguments, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_priors_arrive_whole_and_options_may_precede_the_data() -> None:
    fit = fit_json("--prior", "mu ~ normal([50,80], 10)", "--prior=w ~ dirichlet(3)", EXAMPLE, *BRIEF)
    priors = [prior.replace(" ", "") for prior in fit["priors"]]
    assert "w~dirichlet(3)" in priors
    assert any(prior.startswith("mu") and "80" in prior for prior in priors)


def test_command_line_wins_over_config(tmp_path: Path) -> None:
    config = tmp_path / "options.toml"
    config.write_text("k = 1\nseed = 5\nchains = 1.28e2\nburn_in = 20\ndraws = 8\nthin = 1\n")
    fit = fit_json(EXAMPLE, "--seed", "9", "--config", config, "--burn-in", "3e1")
    assert [fit[key] for key in ("k", "seed", "chains", "burn_in")] == [1, 9, 128, 30]


def lines(template: str, header: str = "", decimal: str = ".", end: str = "\n") -> str:
    rows = [template.format(y=y.replace(".", decimal), i=i + 1) for i, y in enumerate(example_values())]
    return end.join([header, *rows] if header else rows) + end


FORMS = {
    "comma": (lines("a,{y}", "site,minutes"), []),
    "semicolon": (lines("a;{y}", "site;minutes"), []),
    "tab": (lines("a\t{y}", "site\tminutes"), []),
    "space": (lines("a   {y}", "site minutes"), []),
    "no header": (lines("{y}"), []),
    "decimal commas": (lines("a;{y}", "site;minutes", decimal=","), []),
    "decimal commas in one column": (lines("{y}", "minutes", decimal=","), []),
    "quotes": (lines('"a, ""b""","{y}"', '"site","minutes"'), []),
    "byte-order mark": ("\ufeff" + lines("{y}", "minutes"), ["--column", "minutes"]),
    "CRLF": (lines("a,{y}", "site,minutes", end="\r\n"), []),
    "comment lines": (lines("{y}\n# row {i}, checked", "# waiting times\nminutes"), []),
    "title": (lines("a,{y}", "Waiting times at the north gate\nsite,minutes"), []),
    "empty rows": (lines("a,{y}\n\n,", "site,minutes"), []),
    "row names": (lines('"{i}",{y}', '"","minutes"'), []),
    "row names with no heading": (lines('"{i}" {y}', '"minutes"'), []),
    "letter case": (lines("{i},{y}", "ID,MINUTES"), ["--column", "minutes"]),
    "where": (lines("a,{y}\nb,{i}", "site,minutes"), ["--where", "site=a"]),
    "counts": (lines("{y},1", "minutes,n"), ["--counts", "n"]),
}


@pytest.fixture(scope="module")
def expected() -> object:
    return fit_json(EXAMPLE, *BRIEF)["parameters"]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_table_gives_the_same_result(form: str, expected: object, tmp_path: Path) -> None:
    text, options = FORMS[form]
    table = tmp_path / "table.txt"
    table.write_bytes(text.encode())
    assert fit_json(table, *BRIEF, *options)["parameters"] == expected


def test_standard_input(expected: object) -> None:
    assert fit_json("-", *BRIEF, input=EXAMPLE.read_text())["parameters"] == expected


@pytest.mark.parametrize(
    ("cell", "family"), [("abc", "normal"), ("inf", "normal"), ("2.5", "poisson"), ("-1", "poisson")]
)
def test_bad_cell_is_named_and_nothing_is_written(cell: str, family: str, tmp_path: Path) -> None:
    table = tmp_path / "table.csv"
    table.write_text(f"# a comment\nsite,visits\na,1\n\na,4\na,{cell}\na,3\n")
    message = refusal_of("fit", table, "--column", "visits", "--family", family, "--out", tmp_path / "new" / "run")
    assert re.search(r"table\.csv.*line 6.*visits", message)
    assert list(tmp_path.iterdir()) == [table]


def test_missing_values_are_skipped_and_reported() -> None:
    text = output_of("fit", "-", *BRIEF, input=EXAMPLE.read_text() + "NA\nNaN\n")
    assert "300 observations in column minutes; 2 rows skipped" in text


def test_full_or_closed_standard_output_is_an_error() -> None:
    with open("/dev/full", "w") as full:
        done = manychain("fit", EXAMPLE, *BRIEF, stdout=full)
    assert done.returncode == 1
    assert "cannot write to standard output" in done.stderr
    done = manychain("fit", EXAMPLE, *BRIEF, preexec_fn=lambda: os.close(1))
    assert done.returncode == 1
    assert "cannot write to standard output" in done.stderr


def test_long_run_shows_progress_on_a_terminal() -> None:
    screen, terminal = pty.openpty()
    endless = ["--chains", "256", "--burn-in", "1e8", "--moves", "random-walk", "--threads", "1"]
    with subprocess.Popen([MANYCHAIN, "fit", EXAMPLE, *endless], stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        try:
            while b"left" not in shown:
                shown += os.read(screen, 1000)
        finally:
            process.kill()
            os.close(screen)
    assert re.search(rb"\[[# ]+\] +\d+%, [\d.]+ (s|min|h) left", shown)


def test_a_header_alone_needs_priors_and_gives_them_back() -> None:
    assert "no rows to fit" in refusal_of("fit", "-", "--family", "binomial", "--trials", "n", input="y,n\n")
    assert "no rows to fit" in refusal_of("fit", "-", "--prior", "mu ~ normal(3, 1)", input="y\n")
    fit = fit_json("-", "-k", "1", "--prior", "mu ~ normal(3, 1)", "--prior", "sigma ~ exponential(1)", input="y\n")
    assert (fit["converged"], fit["observations"]) == (True, 0)
    assert fit["parameters"]["mu[0]"]["mean"] == pytest.approx(3, abs=5 * fit["parameters"]["mu[0]"]["mcse"])


@pytest.mark.parametrize(("digits", "step"), [(17, "STEP"), (1, "0.1")])
def test_ties_suggest_a_step_only_on_its_grid(digits: int, step: str) -> None:
    source = random.Random(1)
    values = [0] * 60 + [round(source.gauss(5, 1), digits) for _ in range(40)]
    problems = fit_json("-", *BRIEF, input="".join(f"{value}\n" for value in values))["problems"]
    assert f"--rounded {step}." in next(problem["message"] for problem in problems if problem["kind"] == "ties")


def test_refusals_name_the_true_cause() -> None:
    assert "every value in column 'y' is 3.5" in refusal_of("fit", "-", "--rounded", "0.5", input="y\n" + "3.5\n" * 20)
    assert "names a column" in refusal_of("fit", "-", "--family", "binomial", "--trials", "1", input="y\n0\n1\n")
