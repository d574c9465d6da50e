"""`manychain diagnose` on each kind of file, and on broken ones."""

import json
import random
from pathlib import Path
from typing import Any

import pytest
from command import BRIEF, EXAMPLE, fit_json, manychain, output_of, refusal_of, strict_json

Rows = list[tuple[int, int, float, float]]


def made_rows(chains: int = 4, draws: int = 400) -> Rows:
    """Chain, draw and two independent normal parameters."""
    source = random.Random(1)
    return [(c, d, source.gauss(0, 1), source.gauss(5, 2)) for c in range(chains) for d in range(draws)]


def table(header: str, rows: list[Any]) -> str:
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def diagnosis(*arguments: str | Path, **how: Any) -> Any:
    return strict_json(output_of("diagnose", *arguments, "--json", **how))


def stan_files(folder: Path, settings: str, warmup_rows: int = 0) -> list[Path]:
    paths = [folder / f"output_{chain + 1}.csv" for chain in range(4)]
    for chain, path in enumerate(paths):
        path.write_text(
            f"# stan_version_major = 2\n{settings}\nlp__,accept_stat__,divergent__,theta.1.2\n"
            + "-99,0,1,1e6\n" * warmup_rows
            + table(
                "# Adaptation terminated\n# Step size = 0.9\n# Diagonal elements of inverse mass matrix:\n# 1, 1, 1, 1",
                [(a, 0.9, int(c == 0 and d == 7), b) for c, d, a, b in made_rows() if c == chain],
            )
            + "# \n#  Elapsed Time: 0.01 seconds (Warm-up)\n# \n"
        )
    return paths


@pytest.fixture(scope="module")
def plain() -> Any:
    return diagnosis("-", input=table("chain,draw,a,b", made_rows()))


def test_converged_draws(plain: Any) -> None:
    assert (plain["converged"], plain["problems"], list(plain["parameters"])) == (True, [], ["a", "b"])
    assert plain["parameters"]["b"]["mean"] == pytest.approx(sum(row[3] for row in made_rows()) / 1600, rel=1e-12)
    done = manychain("diagnose", "-", input=table("chain,draw,a,b", made_rows()))
    assert (done.returncode, done.stderr) == (0, "")
    assert "ess" in done.stdout.lower()


@pytest.mark.parametrize("index", ["Chain,Draw,iteration", ".chain,.iteration,.draw", "chain__,iter__,draw__"])
def test_rows_in_any_order(index: str, plain: Any) -> None:
    rows = [(n, a, b, 10 * c + 1, d + 1, n) for n, (c, d, a, b) in enumerate(made_rows())]
    random.Random(2).shuffle(rows)
    assert diagnosis("-", input=table(f",a,b,{index}", rows)) == plain


def test_a_file_for_each_chain(plain: Any, tmp_path: Path) -> None:
    for chain in range(4):
        (tmp_path / f"{chain}.csv").write_text(table("a,b", [row[2:] for row in made_rows() if row[0] == chain]))
    assert diagnosis(*sorted(tmp_path.iterdir())) == plain


@pytest.mark.parametrize(
    ("settings", "warmup_rows"),
    [
        ("# method = sample (Default)\n#   num_warmup = 50\n#   save_warmup = false (Default)", 0),
        ("#   num_warmup = 50\n#   save_warmup = true\n#   thin = 1 (Default)", 50),
        ("#   num_warmup = 50\n#   save_warmup = 1\n#   thin = 3", 17),
        ("#   num_warmup = 50\n#   save_warmup = 1\n#   algorithm = fixed_param", 0),
        ("# warmup=20\n# save_warmup=1\n# thin=1", 20),
    ],
)
def test_cmdstan_files(settings: str, warmup_rows: int, plain: Any, tmp_path: Path) -> None:
    done = manychain("diagnose", *stan_files(tmp_path, settings, warmup_rows), "--json")
    expected = plain["parameters"]
    assert strict_json(done.stdout)["parameters"] == {"lp__": expected["a"], "theta[1,2]": expected["b"]}
    assert "output_1.csv: 1 of 400 transitions diverged" in done.stderr
    assert ("warm-up" in done.stderr) == (warmup_rows > 0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("# method = variational", "runs no chains"),
        ("# save_warmup = 1\n# num_warmup = 1000", "only warm-up"),
        ("# save_warmup = 1\n# num_warmup = 10\n# thin = 0", "num_warmup or thin"),
    ],
)
def test_cmdstan_files_without_draws(settings: str, message: str, tmp_path: Path) -> None:
    assert message in refusal_of("diagnose", *stan_files(tmp_path, settings))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("chain,draw,a,b", made_rows()[:-1]), "chain 3 has 399 draws, and chain 0 has 400"),
        ("chain,draw,a\n0,0,1.5\n0,1,2.5\n0,0,3.5\n", "lines 2 and 4: both are draw 0 of chain 0"),
        ("chain,draw,a\n0,0,1.5\n,1,2.5\n", "line 3, column 'chain'"),
        ("chain,draw,a\n0,0,1.5\n0,1,abc\n0,2,2\n", "line 3, column 'a'"),
        ("chain,draw\n0,0\n0,1\n", "no column for a parameter"),
        ("chain,draw,a,a\n0,0,1,2\n0,1,3,4\n", "two columns 'a'"),
        ("a,b\n1,2\n3,4\n", "no column 'chain'"),
        ("chain,draw,a\n", "no rows"),
    ],
    ids=range(8),
)
def test_bad_tables(text: str, message: str) -> None:
    assert message in refusal_of("diagnose", "-", input=text)


def test_files_that_do_not_belong_together(tmp_path: Path) -> None:
    for name, text in {"first": "a,b\n1,2\n3,4\n", "renamed": "a,c\n1,2\n3,4\n", "short": "a,b\n1,2\n"}.items():
        (tmp_path / name).write_text(text)
    assert "('c' against 'b')" in refusal_of("diagnose", "first", "renamed", cwd=tmp_path)
    assert "one length" in refusal_of("diagnose", "first", "short", cwd=tmp_path)
    assert "twice" in refusal_of("diagnose", "first", "./first", cwd=tmp_path)
    assert "absent" in refusal_of("diagnose", "absent", cwd=tmp_path)


@pytest.mark.parametrize(("value", "kind"), [("0", "constant"), ("nan", "non-finite"), ("-inf", "non-finite")])
def test_what_cannot_be_computed_is_null(value: str, kind: str) -> None:
    text = table("chain,draw,a,z[1]", [(c, d, a, value) for c, d, a, _ in made_rows()])
    done = manychain("diagnose", "-", "--json", input=text)
    result = strict_json(done.stdout)
    assert (done.returncode, [problem["kind"] for problem in result["problems"]]) == (3, [kind])
    assert [result["parameters"]["z[1]"][name] for name in ("ess", "ess_bulk", "ess_tail", "rhat")] == [None] * 4
    assert diagnosis("-", "--ignore", "z", input=text)["converged"]


def test_options(tmp_path: Path) -> None:
    text = table("chain,draw,a,b", made_rows())
    result = diagnosis("-", "--superchain-size", "2", "--ess", "5000", "--out", tmp_path / "run", input=text)
    assert [problem["kind"] for problem in result["problems"]] == ["ess"]
    assert 1 <= result["parameters"]["a"]["nested_rhat"] < 1.01
    assert json.loads((tmp_path / "run" / "run.json").read_text())["parameters"] == result["parameters"]
    assert len((tmp_path / "run" / "summary.csv").read_text().splitlines()) == 3
    assert "--superchain-size 3" in refusal_of("diagnose", "-", "--superchain-size", "3", input=text)
    assert "no parameter 'c'" in refusal_of("diagnose", "-", "--ignore", "c", input=text)
    assert "no parameter to judge" in refusal_of("diagnose", "-", "--ignore", "a", "--ignore", "b", input=text)


@pytest.mark.parametrize("model", [("-k", "1"), ("--prior", "sigma = 8")])
def test_a_saved_run_brings_its_known_values_and_superchains(model: tuple[str, str], tmp_path: Path) -> None:
    fit = fit_json(EXAMPLE, *model, "--chains", "256", "--ess", "1000", "--out", tmp_path)
    found = diagnosis(tmp_path)
    assert fit["converged"] and found["converged"]
    assert found["parameters"]["mu[0]"]["nested_rhat"] == fit["parameters"]["mu[0]"]["nested_rhat"] > 0


def test_a_saved_run_of_stuck_chains_has_no_known_values(tmp_path: Path) -> None:
    stuck = ("--init", "mu=70 sigma=15", "--moves", "random-walk", "--step-size", "1e4")
    fit_json(EXAMPLE, "-k", "1", *BRIEF, *stuck, "--out", tmp_path)
    assert "constant" in [problem["kind"] for problem in diagnosis(tmp_path)["problems"]]
