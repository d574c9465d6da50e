"""The time of a sensitivity study and of a million predictions."""

from collections.abc import Iterator
from pathlib import Path

from harness.programs import Settings, fit, input_of, manychain, scratch
from harness.tables import Row, Table, at_most, row, spread

METHOD = "Whole processes on the two-cluster model. Predictions read a saved run and a CSV file, and write CSV."


def time_command(settings: Settings, bound: float, *arguments: object) -> Row:
    runs = [manychain(*arguments) for _ in range(settings.repeats)]
    seconds = spread(finished.seconds for finished in runs)
    return {"Seconds": seconds, "Target": at_most(seconds, bound), "Peak MB": runs[0].megabytes}


def run(settings: Settings) -> Iterator[Table]:
    chains, steps, points = settings.size((4096, 2000, 1_000_000), (256, 200, 10_000))
    source, saved = input_of("two-clusters"), Path(scratch().name, "run")
    fit("two-clusters", "--out", saved, "--force")
    study = source.path, *source.args, "--starts", "map,data,prior,grid", "--chains", chains, "--steps", steps
    jobs = {
        f"Four kinds of start, {chains:,} chains of {steps:,} steps": (5, "sensitivity", *study),
        f"{points:,} predictions": (3, "predict", saved, input_of(f"two-clusters:{points}").path),
    }
    yield Table("Studies", METHOD, [row({"Job": job}, time_command, settings, *how) for job, how in jobs.items()])
