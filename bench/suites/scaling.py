"""The time and memory of ten times the rows, chains and groups."""

from collections.abc import Callable, Iterator
from functools import partial

from harness.programs import Settings, alternate, batch, fit, input_of
from harness.tables import Row, Table, at_most, ratio, row, spread

METHOD = """Whole processes at K=2. Where rows are not compressed, and where chains grow, the steps of a chain are
fixed. "Needed" is the memory of the data's values and the kept draws, as doubles."""
FIXED = "--burn-in", 64, "--draws", 32, "--thin", 2

Cost = tuple[float, float, float]  # seconds, peak MB, needed MB


def fit_cost(n: int, *options: object) -> Cost:
    result = fit(f"normal:{n}:2", *options)
    kept = result["chains"] * result["draws"] * (len(result["parameters"]) + 1)
    return result["process_seconds"], result["megabytes"], 8 * (n + kept) / 1e6


def batch_cost(groups: int) -> Cost:
    finished = batch(f"groups:{groups}")
    return finished.seconds, finished.megabytes, 16 * input_of(f"groups:{groups}").rows / 1e6


def grow(settings: Settings, cost: Callable[[int], Cost], size: int) -> Row:
    small, large = alternate(settings.repeats, partial(cost, size), partial(cost, 10 * size))
    before, after = [seconds for seconds, _, _ in small], [seconds for seconds, _, _ in large]
    return {
        "Seconds before": spread(before),
        "Seconds after": spread(after),
        "Ratio": ratio(after, before),
        "Target": at_most(ratio(after, before), 11),
        "Peak MB before": small[0][1],
        "Peak MB after": large[0][1],
        "Needed MB after": large[0][2],
    }


def run(settings: Settings) -> Iterator[Table]:
    cases: dict[str, tuple[Callable[[int], Cost], int]] = {
        "Rows": (fit_cost, 1_000_000),
        "Rows, `--compress off`": (lambda n: fit_cost(n, "--compress", "off", *FIXED), 3_000),
        "Chains": (lambda chains: fit_cost(300, "--chains", chains, *FIXED), 20_480),
        "Groups": (batch_cost, 300),
    }
    rows = []
    for label, (cost, full) in cases.items():
        size = settings.size(full, full // 20)
        rows.append(row({"What grows": label, "From": size, "To": 10 * size}, grow, settings, cost, size))
    yield Table("Scaling", METHOD, rows)
