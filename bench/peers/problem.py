"""The problems that manychain and its peers are timed on: a table, and the options of `manychain fit` for it."""

import argparse
import ast
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]

NAMES = "two-clusters[:N], FAMILY:N:K, KIND:N:K (such as rounded:1000:2), groups:COUNT, or PATH/cases.json:NAME"


@dataclass(frozen=True)
class Prior:
    law: str
    arguments: tuple[Any, ...]
    squared: bool  # stated for sigma2


@dataclass(frozen=True)
class Problem:
    table: Columns
    args: list[str]
    start: Columns  # by parameter; the truth, or the reference's means
    reference: dict[str, dict[str, float]] = field(default_factory=dict)

    @cached_property
    def options(self) -> argparse.Namespace:
        parser = argparse.ArgumentParser()
        parser.add_argument("-k", type=int)
        parser.add_argument("--family", default="normal")
        parser.add_argument("--equal-scale", action="store_true")
        parser.add_argument("--rounded", type=float)
        for name in ("column", "prior"):
            parser.add_argument(f"--{name}", action="append", default=[])
        for name in ("counts", "lower", "upper", "bin-upper", "truncate", "error", "trials", "relabel"):
            parser.add_argument(f"--{name}")
        return parser.parse_args(self.args)

    @cached_property
    def priors(self) -> dict[str, Prior]:
        found = {}
        for statement in self.options.prior:
            name, law, arguments = re.split(r" ~ |\(", statement.removesuffix(")"), maxsplit=2)
            found[name.removesuffix("2")] = Prior(law, ast.literal_eval(f"({arguments},)"), name == "sigma2")
        return found

    @property
    def values(self) -> Array:
        """The observations: a vector, or with several columns a matrix of one row for each column."""
        return np.squeeze([self.table[name] for name in self.options.column or self.table])

    @property
    def rows(self) -> int:
        return len(next(iter(self.table.values())))

    @property
    def counts(self) -> Array:
        return self.table[self.options.counts] if self.options.counts else np.ones(self.rows)


def simulated(table: Columns, family: str, priors: list[str], truth: Columns, *more: str) -> Problem:
    args = ["-k", str(len(truth["w"])), "--family", family, *more]
    for statement in ["w ~ dirichlet(1)", *priors]:
        args += ["--prior", statement]
    return Problem({name: np.round(column, 8) for name, column in table.items()}, args, truth)


def family_problem(family: str, n: int, k: int) -> Problem:
    """Components of unequal weight that overlap a little."""
    random = np.random.default_rng(1)
    place = np.arange(k)
    w = (2 + place % 2) / np.sum(2 + place % 2)
    z = random.choice(k, n, p=w)
    mu, sigma, size = 4.0 * place - 2 * (k - 1), 1 - 0.2 * (place % 2), 3.0 * 5.0**place
    normal = [f"mu ~ normal(0, {4 * k})", "sigma ~ lognormal(0, 0.5)"]
    five, p = np.full(k, 5.0), (place + 0.5) / k
    designs: dict[str, tuple[Columns, list[str], Callable[[], Array]]] = {
        "normal": ({"mu": mu, "sigma": sigma}, normal, lambda: random.normal(mu[z], sigma[z])),
        "student-t": (
            {"mu": mu, "sigma": sigma, "nu": five},
            [*normal, "nu ~ gamma(4, 0.5)"],
            lambda: mu[z] + sigma[z] * random.standard_t(5, n),
        ),
        "lognormal": ({"mu": mu / 2, "sigma": sigma / 2}, normal, lambda: random.lognormal(mu[z] / 2, sigma[z] / 2)),
        "gamma": (
            {"shape": five, "rate": 5 / size},
            ["shape ~ lognormal(1.5, 1)", "rate ~ lognormal(0, 2)"],
            lambda: random.gamma(5, size[z] / 5),
        ),
        "exponential": (
            {"rate": 9 / size**2},
            ["rate ~ lognormal(0, 3)"],
            lambda: random.exponential(size[z] ** 2 / 9),
        ),
        "weibull": (
            {"shape": five / 2, "scale": size},
            ["shape ~ lognormal(1, 0.5)", "scale ~ lognormal(2, 2)"],
            lambda: size[z] * random.weibull(2.5, n),
        ),
        "poisson": ({"rate": size}, ["rate ~ gamma(2, 0.1)"], lambda: random.poisson(size[z])),
        "binomial": ({"p": p}, ["p ~ beta(2, 2)"], lambda: random.binomial(table["trials"], p[z])),
        "negative-binomial": (
            {"mu": 3 * size, "phi": 2 * five},
            ["mu ~ lognormal(3, 2)", "phi ~ lognormal(2, 1)"],
            lambda: random.negative_binomial(10, 10 / (10 + 3 * size[z])),
        ),
    }
    table: Columns = {"trials": random.integers(10, 60, n)} if family == "binomial" else {}
    truth, priors, draw = designs[family]
    more = ["--column", "y", *(["--trials", "trials"] if table else [])]
    return simulated({"y": draw(), **table}, family, priors, {"w": w, **truth}, *more)


def several_columns(family: str, n: int, k: int, columns: int = 3) -> Problem:
    random = np.random.default_rng(1)
    mu = 2.5 * (np.arange(k) - (k - 1) / 2)[:, None] * np.ones(columns)
    cov = np.eye(columns) if family == "normal" else 0.7 * np.eye(columns) + 0.3
    y = mu[random.integers(k, size=n)] + random.multivariate_normal(np.zeros(columns), cov, n)
    truth = {"w": np.full(k, 1 / k), "mu": mu}
    if family == "normal":
        truth["sigma"], scale = np.ones_like(mu), "sigma ~ lognormal(0, 0.5)"
    else:
        truth["cov"], scale = np.stack([cov] * k), f"cov ~ inv_wishart({columns + 2}, {np.eye(columns).tolist()})"
    table = {f"y{d}": y[:, d] for d in range(columns)}
    more = [word for name in table for word in ("--column", name)]
    return simulated(table, family, [f"mu ~ normal(0, {4 * k})", scale], truth, *more)


def observed_as(kind: str, n: int, k: int) -> Problem:
    """A mixture seen through one kind of observation."""
    random = np.random.default_rng(2)
    base = family_problem("weibull" if kind == "censored" else "normal", n, k)
    y = base.table["y"]
    width, error = random.uniform(0.2, 1, (2, n)).round(8)
    lower = (y - width * random.random(n)).round(8)
    limit = random.exponential(4 * np.abs(y).mean(), n).round(8)
    edges = np.append(np.linspace(np.quantile(y, 0.005), np.quantile(y, 0.995), 39).round(4), np.inf)
    cut = round(float(np.quantile(y, 0.1)), 2)
    designs: dict[str, tuple[Columns, str]] = {
        "equal-scale": ({"y": y}, "--column y --equal-scale"),
        "counts": ({"y": y, "count": random.integers(1, 4, n)}, "--column y --counts count"),
        "interval": ({"lower": lower, "upper": (lower + width).round(8)}, "--lower lower --upper upper"),
        "censored": (
            {"lower": np.minimum(y, limit), "upper": np.where(y < limit, y, np.inf)},
            "--lower lower --upper upper",
        ),
        "histogram": (
            {"edge": edges, "count": np.bincount(np.searchsorted(edges, y), minlength=len(edges))},
            "--bin-upper edge --counts count",
        ),
        "rounded": ({"y": np.round(4 * y) / 4}, "--column y --rounded 0.25"),
        "truncated": ({"y": y[y > cut]}, f"--column y --truncate={cut}:"),
        "error": ({"y": random.normal(y, error).round(8), "error": error}, "--column y --error error"),
    }
    table, more = designs[kind]
    start = base.start | {"sigma": base.start["sigma"].mean()} if kind == "equal-scale" else base.start
    return Problem(table, [arg for arg in base.args if arg not in ("--column", "y")] + more.split(), start)


def two_clusters(n: int = 300) -> Problem:
    """The two-cluster model of Bayesian Methods for Hackers, chapter 3, on data simulated near its posterior mean."""
    random = np.random.default_rng(1)
    truth = {"w": np.array([0.375, 0.625]), "mu": np.array([120.0, 200.0]), "sigma": np.array([30.0, 23.0])}
    z = random.choice(2, n, p=truth["w"])
    table = {"y": random.normal(truth["mu"][z], truth["sigma"][z])}
    return simulated(table, "normal", ["mu ~ normal([120, 190], 10)", "sigma ~ uniform(0, 100)"], truth)


def groups(count: int) -> Problem:
    """Groups of 200 to 400 rows, each with two components of its own. A smaller count gives the first of them."""
    sizes, weights, shifts, labels, noise = np.random.default_rng(1).spawn(5)
    group = np.repeat(np.arange(count), sizes.integers(200, 401, count))
    z = (labels.random(len(group)) < weights.uniform(0.3, 0.7, count)[group]).astype(int)
    base = family_problem("normal", 1, 2)
    mu = base.start["mu"] + shifts.uniform(-0.5, 0.5, (count, 2))
    return replace(base, table={"group": group, "y": noise.normal(mu[group, z], base.start["sigma"][z]).round(8)})


def split_groups(problem: Problem) -> list[Array]:
    return np.split(problem.table["y"], np.flatnonzero(np.diff(problem.table["group"])) + 1)


def reference_case(path: Path, name: str) -> Problem:
    """A case of one column, with a posterior that was computed independently."""
    case = next(case for case in json.loads(path.read_text()) if case["name"] == name)
    lines = (path.parent / case["data"]).read_text().splitlines()
    cells = np.genfromtxt(lines, delimiter=",", names=True if lines[0].strip('"')[0].isalpha() else "y")
    means: dict[str, list[float]] = {}
    for entry, summary in case["parameters"].items():
        means.setdefault(entry.partition("[")[0], []).append(summary["mean"])
    table = {column: cells[column] for column in cells.dtype.names or ()}
    return Problem(table, case["args"], {name: np.squeeze(mean) for name, mean in means.items()}, case["parameters"])


FAMILIES = "normal poisson student-t lognormal gamma exponential weibull binomial negative-binomial mvnormal".split()  # noqa: SIM905
KINDS = "columns equal-scale counts interval censored histogram rounded truncated error".split()  # noqa: SIM905


def load(name: str) -> Problem:
    """The problem of one of `NAMES`. The same name gives the same data in every process."""
    match name.split(":"):
        case ["two-clusters", *n]:
            return two_clusters(*map(int, n))
        case ["groups", count]:
            return groups(int(count))
        case [path, case] if path.endswith(".json"):
            return reference_case(Path(path), case)
        case ["columns" | "mvnormal" as kind, n, k]:
            return several_columns("normal" if kind == "columns" else kind, int(n), int(k))
        case [family, n, k] if family in FAMILIES:
            return family_problem(family, int(n), int(k))
        case [kind, n, k] if kind in KINDS:
            return observed_as(kind, int(n), int(k))
    raise SystemExit(f"there is no problem '{name}'; use {NAMES}")
