"""Simulates hard mixtures, and computes their posteriors with the slow sampler beside this file.

    cmake --build build --target reference_sampler
    python tests/hard_cases/make_cases.py build/tests/reference_sampler FOLDER

FOLDER gets the data and a cases.json, with each case's arguments to `fit` and its means, sds and log evidence.
All of them take some eight minutes of one core. Where the printed mcse is above 0.03 sd, the slow sampler has mixed
poorly, and it needs more --effort before a disagreement means anything.
"""

import argparse
import csv
import json
import math
import random
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

REPLICATES = 12
TEMPERATURES = 20
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
POWERS = {"mu": 0, "rate": 1, "sigma": 1, "sigma2": 2, "tau": -2}

Columns = list[list[float]]
Argument = float | list[float]


@dataclass
class Prior:
    """An argument that is a list has one value for each component."""

    name: str
    law: str
    arguments: list[Argument]

    def text(self) -> str:
        return f"{self.name} ~ {self.law}({', '.join(map(str, self.arguments))})"

    def line(self, component: int) -> str:
        """As the slow sampler reads it. On a positive parameter, a normal or Student's t is truncated at 0."""
        given = [value[component] if isinstance(value, list) else value for value in self.arguments]
        law, before = {
            "half_normal": ("normal", [0]),
            "half_cauchy": ("student_t", [1, 0]),
            "cauchy": ("student_t", [1]),
            "exponential": ("gamma", [1]),
        }.get(self.law, (self.law, []))
        return " ".join(map(str, [law, POWERS[self.name], *[*before, *given, 0, 0][:3]]))


def prior(name: str, law: str, *arguments: Argument) -> Prior:
    return Prior(name, law, list(arguments))


@dataclass
class Case:
    name: str
    data: Columns
    k: int
    priors: list[Prior] = field(default_factory=list)
    """The location's and the scale's; none for Richardson and Green's."""
    alpha: Argument = 1
    relabel: str = "order"
    equal_scale: bool = False
    effort: float = 1

    def poisson(self) -> bool:
        return len(self.priors) == 1

    def arguments(self) -> list[str]:
        priors = [f"w ~ dirichlet({self.alpha})", *([p.text() for p in self.priors] or ["richardson-green"])]
        words = ["-k", str(self.k), "--family", "poisson" if self.poisson() else "normal", "--relabel", self.relabel]
        words += [word for column in range(len(self.data)) for word in ("--column", f"y{column}")]
        return words + [word for text in priors for word in ("--prior", text)] + ["--equal-scale"] * self.equal_scale

    def names(self) -> list[str]:
        """In the order of the slow sampler's output."""
        names = []
        for k in range(self.k):
            names.append(f"w[{k}]")
            for column in range(len(self.data)):
                index = f"[{k},{column}]" if len(self.data) > 1 else f"[{k}]"
                scale = "sigma" if self.equal_scale else f"sigma{index}"
                names += [f"rate{index}"] if self.poisson() else [f"mu{index}", scale]
        return names

    def sampler_input(self, effort: float) -> str:
        first, columns = self.data[0], len(self.data)
        span = max(first) - min(first)
        priors = self.priors or [
            prior("mu", "normal", min(first) + span / 2, span),
            prior("tau", "shared_gamma", 10 / span**2),
        ]
        rounds = 2 * round(effort * self.effort * 1e7 / ((len(first) + 300) * (self.k * columns + 1)))
        head = [self.poisson(), self.equal_scale, self.relabel == "order", self.k, columns, len(first)]
        words: list[object] = [*map(int, head), TEMPERATURES, rounds, REPLICATES, math.log(statistics.stdev(first))]
        words += self.alpha if isinstance(self.alpha, list) else [self.alpha] * self.k
        words += [p.line(k) for p in priors for k in range(self.k) for _ in range(columns)]
        # The sampler takes rows in turn, so the extremes come first and every start of the list is spread evenly.
        lowest, *ranked, highest = sorted(range(len(first)), key=first.__getitem__)
        spread = sorted(range(len(ranked)), key=lambda rank: (rank + 1) * GOLDEN_RATIO % 1)
        rows = [lowest, highest, *(ranked[rank] for rank in spread)]
        return " ".join(map(str, words + [column[row] for column in self.data for row in rows]))


def normals(seed: int, *clusters: tuple[int, float, float], digits: int = 12) -> list[float]:
    """Each cluster is a count, a mean and an sd."""
    stream = random.Random(seed)
    return [round(stream.gauss(mean, sd), digits) for count, mean, sd in clusters for _ in range(count)]


def counts(seed: int, *clusters: tuple[int, float]) -> list[float]:
    """Each cluster is a count and a rate."""
    stream = random.Random(seed)

    def arrivals(rate: float) -> int:
        arrived = 0
        while (rate := rate - stream.expovariate(1)) > 0:
            arrived += 1
        return arrived

    return [arrivals(rate) for count, rate in clusters for _ in range(count)]


def simulated_cases() -> list[Case]:
    half = [prior("mu", "normal", 0, 10), prior("sigma", "half_normal", 5)]
    broad = [prior("mu", "normal", 0, 30), half[1]]
    conjugate = [prior("mu", "normal", 0, 10), prior("sigma2", "inv_gamma", 3, 2)]
    narrow = [prior("mu", "normal", 0, 5), prior("sigma", "gamma", 0.5, 0.4)]
    heavy = [prior("mu", "student_t", 7, 0, 5), prior("sigma", "student_t", 7, 0, 2)]
    rates = [prior("rate", "gamma", 1, 0.2)]
    three = [normals(1, (50, -4, 1), (30, 0, 0.6), (40, 5, 1.3))]
    four = [normals(2, (40, -9, 1), (40, -3, 1), (40, 3, 1), (40, 9, 1))]
    five = [normals(3, (30, -12, 1), (30, -6, 1), (30, 0, 1), (30, 6, 1), (30, 12, 1))]
    skewed = [normals(4, (70, 0, 1), (30, 2.5, 1.5), (12, 8, 0.6), (4, -6, 0.4))]
    zeros = [counts(5, (90, 0), (90, 2), (50, 7), (6, 20))]
    corners = [
        normals(6, (30, -3, 1), (30, -3, 1), (30, 3, 1), (30, 3, 1)),
        normals(7, (30, -3, 1), (30, 3, 1), (30, -3, 1), (30, 3, 1)),
    ]
    crossed = [normals(8, (60, 0, 1), (50, 0, 3), (10, 4, 0.5)), normals(9, (60, 0, 3), (50, 0, 1), (10, 5, 0.5))]
    rounded = [normals(10, (120, 0, 1.6), (60, 6, 2), digits=0)]
    leaning = [prior("mu", "normal", [-1, 0, 1], 4), prior("sigma", "half_normal", [1, 2, 3])]
    partly = [prior("mu", "normal", [0, 0, 3, 3], 5), prior("sigma2", "inv_gamma", 3, 2)]
    return [
        Case("labellings_k3", three, 3, leaning, alpha=[1, 2, 3], relabel="none"),
        Case("labellings_k3_ordered", three, 3, leaning, alpha=[1, 2, 3]),
        Case("labellings_k4", four, 4, [prior("mu", "normal", [-1.5, -0.5, 0.5, 1.5], 5), half[1]], relabel="none"),
        Case("two_groups_k4", three, 4, partly),
        Case("unrelabelled_k2", [normals(11, (60, -2, 1), (40, 3, 1))], 2, half, alpha=[1, 1.5], relabel="none"),
        Case("rare_far", [normals(12, (300, 0, 1), (200, 3, 1), (3, 25, 0.5))], 3, half),
        Case("lone_outlier", [normals(13, (80, -2, 1), (80, 2, 1), (1, 14, 1))], 3, half),
        Case("outliers_k2", [normals(14, (70, -3, 1), (70, 3, 1), (1, 13, 1), (1, -12, 1))], 2, half),
        Case("spike", [normals(15, (200, 0, 3), (14, 1, 0.02))], 2, narrow),
        Case("faint_spike", [normals(16, (200, 0, 3), (6, 1, 0.01))], 2, narrow),
        Case("two_spikes_k2", [normals(17, (150, 0, 3), (12, -1, 0.03), (12, 2, 0.03))], 2, narrow),
        Case("spike_k3", [normals(18, (100, -3, 1), (100, 3, 1.5), (8, 2, 0.01))], 3, narrow),
        Case("rounded_k2", rounded, 2, [half[0], prior("sigma2", "inv_gamma", 1, 0.01)], effort=3),
        Case("rounded_k3", rounded, 3, [half[0], prior("sigma2", "inv_gamma", 2, 0.02)]),
        Case("rounded_k4", rounded, 4, [half[0], prior("tau", "gamma", 2, 0.2)]),
        Case("four_as_k2", four, 2, half),
        Case("four_as_k3", four, 3, half),
        Case("five_as_k3", five, 3, half),
        Case("five_as_k4", five, 4, half),
        Case("five_as_k4_equal", five, 4, half, equal_scale=True),
        Case("seven_as_k4", [normals(6, *((40, 8 * i - 24, 1) for i in range(7)))], 4, broad, effort=3),
        Case("four_as_k6", four, 6, conjugate),
        Case("five_as_k8", five, 8, half),
        Case("sparse_k5", three, 5, conjugate, alpha=0.1),
        Case("very_sparse_k6", skewed, 6, conjugate, alpha=0.01),
        Case("heavy_priors_k4", three, 4, heavy),
        Case("cauchy_priors_k3", three, 3, [prior("mu", "cauchy", 0, 1), prior("sigma", "half_cauchy", 1)], alpha=4),
        Case("uniform_priors_k3", skewed, 3, [prior("mu", "uniform", -20, 20), prior("sigma", "uniform", 0, 10)]),
        Case("vague_k3", [normals(19, (60, -2, 1), (40, 3, 1))], 3, [prior("mu", "normal", 0, 1000), conjugate[1]]),
        Case("three_rows_k3", [[-1.3, 0.2, 4.1]], 3, half),
        Case("twelve_rows_k4", [normals(20, (6, -2, 1), (6, 3, 0.3))], 4, narrow[:1] + half[1:]),
        Case("one_cluster_k5", [normals(21, (300, 0, 1))], 5, half),
        Case("zeros_k3", zeros, 3, rates),
        Case("zeros_k4", zeros, 4, rates),
        Case("zeros_k4_small_shape", zeros, 4, [prior("rate", "gamma", 0.2, 0.05)], alpha=0.5),
        Case("large_counts_k3", [counts(22, (50, 400), (40, 450), (3, 900))], 3, [prior("rate", "exponential", 0.002)]),
        Case("corners_k2", corners, 2, half),
        Case("corners_k3", corners, 3, half, effort=4),
        Case("crossed_k4", crossed, 4, half),
        *(Case(f"richardson_green_k{k}", skewed, k) for k in (2, 3, 4, 6, 8)),
    ]


def cases_from(folder: Path) -> list[Case]:
    """Two of posteriordb's data sets."""

    def read(name: str) -> Columns:
        return [[float(row[0]) for row in list(csv.reader((folder / name).read_text().splitlines()))[1:]]]

    collapse = [prior("mu", "normal", 0, 2), prior("sigma", "half_normal", 2)]
    wide = [prior("mu", "normal", 0, 10), prior("sigma", "uniform", 0, 10)]
    return [
        Case("collapse", read("low_dim_gauss_mix_collapse.csv"), 2, collapse, alpha=5, effort=2),
        Case("normal_5", read("normal_5.csv"), 5, wide, effort=3),
    ]


def estimate(values: list[float]) -> tuple[float, float]:
    """The mean over replicates, and its standard error."""
    return statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values))


def solve(case: Case, sampler: Path, effort: float) -> dict[str, object]:
    run = subprocess.run([sampler], input=case.sampler_input(effort), capture_output=True, text=True, check=True)
    evidence, *moments = zip(*(map(float, line.split()) for line in run.stdout.splitlines()), strict=True)
    parameters = {}
    for name, means, squares in zip(case.names(), moments[::2], moments[1::2], strict=True):
        mean, mcse = estimate(list(means))
        variance, error = estimate([s - 2 * mean * m + mean**2 for m, s in zip(means, squares, strict=True)])
        sd = math.sqrt(variance)
        parameters[name] = {"mean": mean, "sd": sd, "mcse": mcse, "mcse_sd": error / (2 * sd)}
    value, se = estimate(list(evidence))
    worst = max(p["mcse"] / p["sd"] for p in parameters.values())
    print(f"{case.name:24} log evidence {value:.3f} +- {se:.3f}, largest mcse {worst:.4f} sd", flush=True)
    return {
        "name": case.name,
        "data": f"{case.name}.csv",
        "needs": "core",
        "args": case.arguments(),
        "parameters": parameters,
        "log_evidence": {"value": value, "se": se},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sampler", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", help="compute this case, and keep the others in cases.json")
    parser.add_argument("--effort", type=float, default=1, help="a factor on the number of rounds")
    parser.add_argument("--data", type=Path, help="a folder with normal_5.csv and low_dim_gauss_mix_collapse.csv")
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    index = options.folder / "cases.json"
    solved = {case["name"]: case for case in json.loads(index.read_text())} if options.only and index.exists() else {}
    for case in simulated_cases() + (cases_from(options.data) if options.data else []):
        if options.only and case.name not in options.only:
            continue
        with (options.folder / f"{case.name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([[f"y{i}" for i in range(len(case.data))], *zip(*case.data, strict=True)])
        solved[case.name] = solve(case, options.sampler.resolve(), options.effort)
        index.write_text(json.dumps(list(solved.values()), indent=1))


if __name__ == "__main__":
    main()
