"""Runs manychain and its peers as separate processes, one at a time and in turn."""

import contextlib
import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pyarrow
import pyarrow.csv

from harness.tables import Failed
from peers.problem import load
from peers.protocol import Result, timed

T = TypeVar("T")
BENCH = Path(__file__).resolve().parents[1]
MANYCHAIN = os.environ.get("MANYCHAIN", str(BENCH.parent / "build/manychain"))
CASES = BENCH.parent.parent / "shared/reference/cases.json"
PATIENCE = 400  # seconds, for a peer to compile and take one timing


@dataclass(frozen=True)
class Settings:
    quick: bool
    repeats: int
    cap: float
    only: list[str]

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def chosen(self, problems: dict[str, T]) -> dict[str, T]:
        """Those that --only names, if it names any of them; else the first under --quick; else all."""
        named = {label: problem for label, problem in problems.items() if label in self.only}
        return named or dict(list(problems.items())[: self.size(None, 1)])


@dataclass(frozen=True)
class Finished:
    output: bytes
    seconds: float  # of the whole process
    megabytes: float  # its peak resident memory


@cache
def scratch() -> tempfile.TemporaryDirectory[str]:
    """Removed when the benchmark ends."""
    return tempfile.TemporaryDirectory(prefix="manychain-bench-")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:200]


def manychain(*arguments: object, isa: str | None = None) -> Finished:
    # GNU time measures the memory, because a child of this process would inherit its peak.
    peak, output = Path(scratch().name, "peak"), Path(scratch().name, "output")
    command = ["time", "--quiet", "--format=%M", f"--output={peak}", MANYCHAIN, *map(str, arguments)]
    environment = os.environ | ({"MANYCHAIN_ISA": isa} if isa else {})
    with output.open("wb") as sink:
        ended, seconds = timed(
            lambda: subprocess.run(command, stdout=sink, stderr=subprocess.PIPE, text=True, env=environment)
        )
    if ended.returncode not in (0, 3):
        raise Failed(last_line(ended.stderr) or f"manychain ended with status {ended.returncode}")
    return Finished(output.read_bytes(), seconds, int(peak.read_text()) * 1024 / 1e6)


@dataclass(frozen=True)
class Input:
    path: str
    rows: int
    args: list[str]  # the model, with the priors that the peers use


@cache
def input_of(name: str) -> Input:
    """Writes a problem's table as CSV."""
    problem = load(name)
    with tempfile.NamedTemporaryFile(suffix=".csv", dir=scratch().name, delete=False) as file:
        pyarrow.csv.write_csv(pyarrow.table(problem.table), file)
        file.flush()
        os.fsync(file)  # or the kernel would write it out during a timing
    return Input(file.name, problem.rows, problem.args)


def fit(name: str, *options: object, model: list[str] | None = None, isa: str | None = None) -> Result:
    """The fit's JSON, with the process's time and memory, and the worst parameter's `ess`."""
    source = input_of(name)
    finished = manychain("fit", source.path, *(model or source.args), *options, "--json", isa=isa)
    result: Result = json.loads(finished.output)
    ess = min(summary["ess"] or 0 for summary in result["parameters"].values())
    rates = {"ess": ess, "ess_per_second": ess / result["seconds"]["sampling"]}
    return result | rates | {"process_seconds": finished.seconds, "megabytes": finished.megabytes}


def batch(name: str, *model: str) -> Finished:
    return manychain("batch", input_of(name).path, "--by", "group", *(model or ("--column", "y", "-k", "2")), "--json")


@contextlib.contextmanager
def peer(script: str, *arguments: object) -> Iterator[Callable[[], Result]]:
    """Gives a function that takes one timing. The first call starts the peer, which compiles once and then waits."""
    with contextlib.ExitStack() as stack:
        errors = stack.enter_context(tempfile.TemporaryFile("w+"))

        @cache
        def process() -> Any:
            command = [sys.executable, "-m", f"peers.{script}", *map(str, arguments), "--repeats", "0"]
            pipe = subprocess.PIPE
            return stack.enter_context(subprocess.Popen(command, cwd=BENCH, stdin=pipe, stdout=pipe, stderr=errors))

        def measure() -> Result:
            os.write(process().stdin.fileno(), b"\n")
            if not select.select([process().stdout], [], [], PATIENCE)[0]:
                process().kill()
                raise Failed(f"{script} gave no result in {PATIENCE} s")
            if line := process().stdout.readline():
                return dict(json.loads(line))
            errors.seek(0)
            raise Failed(last_line(errors.read()))

        yield measure


def start_together(*peers: Callable[[], Result]) -> None:
    """Lets peers compile at the same time, and drops their first timings. Only their sampling rates stay true."""
    with ThreadPoolExecutor(len(peers)) as pool:
        list(pool.map(lambda measure: measure(), peers))


def alternate(repeats: int, *measures: Callable[[], Any]) -> list[list[Any]]:
    """Each one's results, from rounds in which each runs once."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [list(results) for results in zip(*rounds, strict=True)]


def each(results: list[Result], key: str) -> list[float]:
    return [result[key] for result in results]
