"""batch, simulate and calibrate from end to end: their tables, and what kills, full disks and ranks may not change."""

import csv
import fcntl
import os
import random
import resource
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import pytest
from command import MANYCHAIN, RESULTS_GIVEN, manychain, output_of, refusal_of, strict_json

TRUTH = "w=[0.4,0.6] mu=[0,8] sigma=[1,2]"
GROUPS = 150
Arguments = tuple[str | Path, ...]

needs_mpi = pytest.mark.skipif(
    not shutil.which("mpirun")
    or not (MANYCHAIN.parent / "libmanychain_mpi.so").exists()
    or "sanitize" in MANYCHAIN.parent.name,
    reason="needs a build with MPI and without sanitizers",
)


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def lines_of(text: str) -> list[Any]:
    return [strict_json(line) for line in text.splitlines()]


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def mpirun(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def batch(tmp_path_factory: pytest.TempPathFactory) -> Arguments:
    data = tmp_path_factory.mktemp("data") / "groups.csv"
    data.write_text(output_of("simulate", "-n", "100", "--groups", str(GROUPS), "--truth", TRUTH))
    return ("batch", data, "--column", "y", "--by", "group")


@pytest.fixture(scope="module")
def undisturbed(batch: Arguments, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("undisturbed")
    output_of(*batch, "--out", folder, "--threads", "1")
    return folder


@pytest.fixture
def run(undisturbed: Path, tmp_path: Path) -> Path:
    return Path(shutil.copytree(undisturbed, tmp_path / "run"))


def same_summary(first: Path, second: Path) -> bool:
    return (first / "summary.csv").read_bytes() == (second / "summary.csv").read_bytes()


def test_tables_agree_with_json_and_keep_names_as_text(batch: Arguments, tmp_path: Path) -> None:
    values = [row["y"] for row in rows_of(Path(batch[1]))]
    names = ["=1+1", "../x,</script>"]
    rows = [(names[i // 200], "ab"[i % 2], y) for i, y in enumerate(values[:400])] + [("lone", "a", "NA")]
    with (tmp_path / "data.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("status", "arm", "y"), *rows])
    (tmp_path / "plain.toml").write_text("k = '1:2'")
    (tmp_path / "tight.toml").write_text("prior = 'mu ~ normal(4, 3)'")
    study = (
        "--by",
        "status",
        "--by",
        "arm",
        "--scenario",
        "plain.toml",
        "--scenario",
        "tight.toml",
        "--contrast",
        "arm",
    )
    done = manychain(
        "batch",
        "data.csv",
        *study,
        "--prior",
        "w ~ dirichlet(2)",
        "--keep-draws",
        "--json",
        "--out",
        "run",
        cwd=tmp_path,
    )
    assert done.returncode == 3, done.stderr

    fits = lines_of(done.stdout)
    assert [(fit["scenario"], fit["k"]) for fit in fits] == [("plain", 1), ("plain", 2), ("tight", 2)] * 5
    assert [fit["group"] for fit in fits[::6]] == [{"status": name, "arm": "a"} for name in [*names, "lone"]]
    assert [fit["status"] for fit in fits[-4:]] == ["ok", "failed", "failed", "failed"]
    assert "no rows" in fits[-1]["message"]
    assert {"w ~ dirichlet(2)", "mu ~ normal(4, 3)"} < set(fits[2]["priors"])

    folder = tmp_path / "run"
    assert sorted(strict_json((folder / "run.json").read_text())["files"]) == sorted(os.listdir(folder))
    summary = rows_of(folder / "summary.csv")
    means = [parameter["mean"] for fit in fits for parameter in fit["parameters"].values()]
    assert [float(row["mean"]) if row["mean"] else None for row in summary] == means
    assert list(dict.fromkeys(row["by_status"] for row in summary)) == ["'=1+1", names[1], "lone"]

    differences = [contrast["mean"] for fit in fits for contrast in fit.pop("contrasts")]
    assert [float(row["mean"]) for row in rows_of(folder / "contrasts.csv")] == differences
    assert differences[1] == fits[3]["parameters"]["mu[0]"]["mean"] - fits[0]["parameters"]["mu[0]"]["mean"]
    assert lines_of((folder / "fits.jsonl").read_text()) == fits

    draws = rows_of(folder / "draws.csv")
    sizes = [fit["chains"] * fit["draws"] for fit in fits]
    assert len(draws) == sum(sizes)
    assert sum(float(row["mu[0]"]) for row in draws[: sizes[0]]) / sizes[0] == pytest.approx(means[1])
    assert draws[0]["mu[1]"] == ""


def test_a_group_alone_has_the_same_numbers(batch: Arguments, undisturbed: Path, tmp_path: Path) -> None:
    assert "1 fit of 1 group: 1 ok" in output_of(*batch, "--where", "group=77", "--out", tmp_path / "one")
    among = [row for row in rows_of(undisturbed / "summary.csv") if row["group"] == "77"]
    assert rows_of(tmp_path / "one" / "summary.csv") == among


def test_bad_input_is_refused_before_any_work(batch: Arguments, tmp_path: Path) -> None:
    (tmp_path / "typo.toml").write_text("prior = 'nu ~ normal(0, 1)'")
    (tmp_path / "machine.toml").write_text("threads = 1")
    cases: list[tuple[Arguments, str]] = [
        (("--family", "poisson"), "line 2"),
        (("--scenario", tmp_path / "typo.toml"), "scenario 'typo'"),
        (("--scenario", tmp_path / "machine.toml"), "machine.toml, line 1"),
        (("--contrast", "component"), "needs --by component"),
        (("--resume", "--force"), "choose one"),
    ]
    for arguments, words in cases:
        assert words in refusal_of(*batch, *arguments, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
    assert "--out" in refusal_of(*batch, "--resume")


def test_kills_change_nothing(batch: Arguments, undisturbed: Path, tmp_path: Path) -> None:
    journal = tmp_path / "run" / "journal"
    whole = (undisturbed / "journal").stat().st_size
    resume = (*batch, "--out", journal.parent, "--resume")
    for size in sorted(random.Random(1).sample(range(whole), 10)):
        with subprocess.Popen([MANYCHAIN, *resume], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and (not journal.exists() or journal.stat().st_size < size):
                time.sleep(0.001)
            process.kill()
    assert len(lines_of(output_of(*resume, "--json"))) == GROUPS
    assert same_summary(journal.parent, undisturbed)


def test_a_full_disk_keeps_the_finished_fits(batch: Arguments, undisturbed: Path, tmp_path: Path) -> None:
    limit = (undisturbed / "journal").stat().st_size // 2
    resume = (*batch, "--out", tmp_path / "run", "--resume", "--json", "--threads", "1")
    stopped = manychain(*resume, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert stopped.returncode == 1
    assert "go on with --resume" in stopped.stderr
    saved = (tmp_path / "run" / "journal").read_bytes()
    # A line holds its fit's timings, so one that is made again differs.
    assert sum(line.encode() in saved for line in output_of(*resume).splitlines()) >= GROUPS // 2 - 5
    assert same_summary(tmp_path / "run", undisturbed)


def test_a_damaged_record_is_made_again(batch: Arguments, undisturbed: Path, run: Path) -> None:
    journal = (run / "journal").read_bytes()
    at = journal.index(b"default,ok", len(journal) // 2)
    (run / "journal").write_bytes(journal[:at] + b"D" + journal[at + 1 :])
    (run / "run.json").unlink()
    output_of(*batch, "--out", run, "--resume")
    assert same_summary(run, undisturbed)


def test_changes_and_second_writers_are_refused(batch: Arguments, run: Path, tmp_path: Path) -> None:
    before = contents(run)
    changed = tmp_path / "changed.csv"
    changed.write_text(Path(batch[1]).read_text() + "0,1.5,0\n")
    resume = ("--out", run, "--resume")
    assert "data's hash" in refusal_of("batch", changed, *batch[2:], *resume)
    assert '--prior was [], and is now ["w ~ dirichlet(2)"]' in refusal_of(
        *batch, *resume, "--prior", "w ~ dirichlet(2)"
    )
    assert "--seed" in refusal_of(*batch, *resume, "--seed", "2")
    assert "--resume" in refusal_of(*batch, "--out", run)
    with (run / "journal").open() as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        assert "another process" in refusal_of(*batch, *resume)
        assert "another process" in refusal_of(*batch, "--out", run, "--force")
        assert "another process" in refusal_of("fit", *batch[1:4], "--out", run, "--force")
    assert contents(run) == before


@needs_mpi
def test_three_ranks_finish_what_one_began(batch: Arguments, undisturbed: Path, run: Path) -> None:
    os.truncate(run / "journal", (run / "journal").stat().st_size // 4)
    (run / "summary.csv").unlink()
    done = mpirun("-n", "3", MANYCHAIN, *batch, "--out", run, "--resume", "--json")
    assert done.returncode in RESULTS_GIVEN, done.stderr
    assert [fit["group"]["group"] for fit in lines_of(done.stdout)] == [str(group) for group in range(GROUPS)]
    assert same_summary(run, undisturbed)


@needs_mpi
def test_ranks_that_disagree_are_refused(batch: Arguments, tmp_path: Path) -> None:
    rank = ("-n", "1", MANYCHAIN, *batch, "--out", tmp_path / "run")
    done = mpirun(*rank, ":", *rank, "--seed", "2")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--seed was 1, and is now 2" in done.stderr
    assert not (tmp_path / "run").exists()


@needs_mpi
def test_ranks_calibrate_as_one_process_does() -> None:
    calibrate = ("calibrate", "-n", "40", "--replicates", "30", "--json")
    assert mpirun("-n", "2", MANYCHAIN, *calibrate).stdout == output_of(*calibrate)


def test_simulate_saves_each_groups_truth(tmp_path: Path) -> None:
    printed = output_of("simulate", "-n", "4", "--groups", "3", "--family", "poisson", "--out", tmp_path / "run")
    assert printed.startswith("group,y,component\n")
    assert printed == (tmp_path / "run" / "data.csv").read_text()
    assert printed.startswith(output_of("simulate", "-n", "4", "--family", "poisson"))
    rates = [float(row["value"]) for row in rows_of(tmp_path / "run" / "truth.csv") if "rate" in row["parameter"]]
    assert len(set(rates)) == 6
    assert all(low < high for low, high in zip(rates[::2], rates[1::2], strict=True))
    assert "sigma[0]" in refusal_of("simulate", "-n", "4", "--truth", "w=[0.5,0.5] mu=[0,1]")
    assert "--trials" in refusal_of("simulate", "-n", "4", "--trials", "10")


def test_calibrate_crosses_sizes_with_truths(tmp_path: Path) -> None:
    truths = ("--truth", TRUTH, "--truth", "mu=5 sigma=1")
    designs = lines_of(
        output_of(
            "calibrate", "-n", "50", "-n", "80", *truths, "--replicates", "10", "--json", "--out", tmp_path / "run"
        )
    )
    assert [(design["k"], design["n"], design["calibrated"]) for design in designs] == [
        (k, n, None) for k in (2, 1) for n in (50, 80)
    ]
    assert strict_json((tmp_path / "run" / "run.json").read_text())["designs"] == designs
    widths = [parameter["width_90"] for design in designs for parameter in design["parameters"].values()]
    assert [float(row["width_90"]) for row in rows_of(tmp_path / "run" / "summary.csv")] == widths


def test_lost_replicates_are_not_called_calibrated() -> None:
    done = manychain("calibrate", "-n", "30", "--replicates", "20", "--truncate", "0:", "-k", "1")
    assert done.returncode == 3
    assert "of 20 replicates gave no draws" in done.stdout.splitlines()[0]


def test_help_gives_each_commands_own_defaults() -> None:
    for command in ("batch", "calibrate"):
        assert "(default 1000)" in " ".join(output_of(command, "--help").split())
    for command in ("simulate", "calibrate", "sensitivity", "landscape"):
        assert "K|LO:HI" not in output_of(command, "--help")
