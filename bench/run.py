"""Measures manychain's speed targets beside its peers, and prints Markdown tables. See docs/benchmarks.md."""

import argparse
import dataclasses
import importlib.metadata
import json
import os
import platform
import re
import sys
import time
from pathlib import Path

from harness.programs import BENCH, Settings, manychain
from harness.tables import Check, Failed, Table, Target, markdown
from peers import CORES
from suites import batch, comparison, ess, families, large, python, scaling, steps, studies

MAIN = {
    "steps": steps.run,
    "ess": ess.run,
    "large": large.run,
    "batch": batch.run,
    "studies": studies.run,
    "python": python.run,
    "families": families.run,
    "scaling": scaling.run,
}
SUITES = MAIN | {"peers": comparison.run_easy, "hard": comparison.run_hard}
PACKAGES = "blackjax cmdstanpy emcee jax numpy numpyro nutpie pymc scikit-learn"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    slow = " and ".join(name for name in SUITES if name not in MAIN)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all but {slow})")
    parser.add_argument("--quick", action="store_true", help="small sizes that only show that the suites work")
    parser.add_argument("--repeats", type=int, help="rounds of each comparison (default: 3, or 1 with --quick)")
    parser.add_argument("--only", action="append", default=[], metavar="NAME", help="of a suite's problems, this one")
    parser.add_argument("--cap", type=float, default=3, metavar="SECONDS", help=f"on a peer's sampling in {slow}")
    parser.add_argument("--out", type=Path, default=BENCH.parent / "dist/bench", help="for SUITE.md and SUITE.json")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.suites if name not in SUITES]:
        parser.error(f"there is no suite '{unknown[0]}'; choose from {', '.join(SUITES)}")
    if arguments.repeats is None:
        arguments.repeats = 1 if arguments.quick else 3
    if arguments.repeats < 1 or not arguments.cap > 0:
        parser.error("--repeats and --cap must be above 0")
    return arguments


def describe_machine() -> dict[str, str]:
    model = re.findall(r"^(?:model name|cpu family|model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    installed = {package.name.lower(): package.version for package in importlib.metadata.distributions()}
    return {
        "Processor": f"{model[2]} (family {model[0]}, model {model[1]})" if len(model) > 2 else platform.machine(),
        "Cores": str(CORES),
        "Memory": f"{os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') / 1e9:.0f} GB",
        "Load average before": f"{os.getloadavg()[0]:.2f}",
        "manychain": " ".join(manychain("--version").output.decode().split()),
        "Python": platform.python_version(),
        "Packages": ", ".join(f"{name} {installed[name]}" for name in PACKAGES.split() if name in installed),
    }


def run_suite(name: str, settings: Settings) -> list[Table]:
    """Prints each table as it is finished. A failure ends this suite alone."""
    tables = []
    try:
        for table in SUITES[name](settings):
            tables.append(table)
            print(markdown(table), end="", flush=True)
    except Failed as failure:
        tables.append(Table(name, "The suite stopped here.", [{"Failure": Check(str(failure), False)}]))
        print(markdown(tables[-1]), end="", flush=True)
    return tables


def main() -> int:
    arguments = parse_arguments()
    settings = Settings(arguments.quick, arguments.repeats, arguments.cap, arguments.only)
    arguments.out.mkdir(parents=True, exist_ok=True)
    machine = describe_machine()
    method = (
        f"Figures are medians ± half the range of rounds in which the programs take turns; rounds: {settings.repeats}."
    )
    if settings.quick:
        method += " **These are the sizes of `--quick`: the figures mean nothing.**"
    heading = markdown(Table("Machine", method, [{"What": what, "Value": value} for what, value in machine.items()]))
    print(heading, end="", flush=True)

    cells = []
    for name in arguments.suites or MAIN:
        began = time.monotonic()
        tables = run_suite(name, settings)
        seconds = time.monotonic() - began
        record = {"machine": machine, "settings": settings, "seconds": seconds, "tables": tables}
        (arguments.out / f"{name}.json").write_text(json.dumps(record, default=dataclasses.asdict, indent=1) + "\n")
        (arguments.out / f"{name}.md").write_text(heading + "".join(map(markdown, tables)))
        print(f"bench: {name} took {seconds:.0f} s", file=sys.stderr)
        cells += [cell for table in tables for row in table.rows for cell in row.values()]
    met = [cell.met for cell in cells if isinstance(cell, Target)]
    failed = sum(not cell.passed for cell in cells if isinstance(cell, Check))
    print(f"bench: {sum(met)} of {len(met)} targets met, {failed} checks failed; see {arguments.out}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
