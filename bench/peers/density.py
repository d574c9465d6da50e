"""A problem's log posterior in JAX, shared by every peer that takes a function. Constants are left out."""

import os
from collections.abc import Callable
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import erfc, gammaln

from peers import CORES
from peers.problem import Array, Columns, Prior, Problem

Traced = Any
Values = dict[str, Traced]
FAR = 1e6  # stands for an open end, since infinity has no gradient


def devices(matrix_size: int = 0) -> list[Any]:
    """One for each core, or else the first accelerator. Call before any other use of JAX.

    `matrix_size` is that of the matrices that each chain will factorise. On a CPU, JAX 0.10 hands batches of large ones
    to its thread pool, and deadlocks unless that has more threads than there are devices.
    """
    jax.config.update("jax_num_cpu_devices", CORES)
    if matrix_size > 8:
        os.environ["PJRT_NPROC"] = str(3 * CORES)
    found: list[Any] = jax.local_devices()
    return found if found[0].platform == "cpu" else found[:1]


def normal(p: Values, rows: Values) -> Traced:
    if "error" in rows:
        variance = p["sigma"] ** 2 + rows["error"] ** 2
        return -0.5 * (jnp.log(variance) + (rows["y"] - p["mu"]) ** 2 / variance)
    slope = np.sqrt(0.5) / p["sigma"]
    if rows["y"].ndim == 1:
        return jnp.log(slope) - ((rows["y"] - p["mu"]) * slope) ** 2
    return jnp.log(slope).sum() - sum(((y - p["mu"][d]) * slope[d]) ** 2 for d, y in enumerate(rows["y"]))


def student_t(p: Values, rows: Values) -> Traced:
    power, slope = (p["nu"] + 1) / 2, jax.lax.rsqrt(p["nu"]) / p["sigma"]
    scale = gammaln(power) - gammaln(p["nu"] / 2) + jnp.log(slope)
    return scale - power * jnp.log(1 + ((rows["y"] - p["mu"]) * slope) ** 2)


def gamma(p: Values, rows: Values) -> Traced:
    return p["shape"] * jnp.log(p["rate"]) - gammaln(p["shape"]) + p["shape"] * rows["log_y"] - p["rate"] * rows["y"]


def weibull(p: Values, rows: Values) -> Traced:
    power = p["shape"] * (rows["log_y"] - jnp.log(p["scale"]))
    return jnp.log(p["shape"]) + power - jnp.exp(power)


def negative_binomial(p: Values, rows: Values) -> Traced:
    log_total = jnp.log(p["mu"] + p["phi"])
    scale = p["phi"] * (jnp.log(p["phi"]) - log_total) - gammaln(p["phi"])
    return scale + gammaln(rows["y"] + p["phi"]) + rows["y"] * (jnp.log(p["mu"]) - log_total)


def mvnormal(p: Values, rows: Values) -> Traced:
    """`cov` holds L, where the precision is L L'."""
    gaps, factor = [y - p["mu"][d] for d, y in enumerate(rows["y"])], p["cov"]
    whitened = [sum(factor[i, j] * gaps[i] for i in range(j, len(gaps))) for j in range(len(gaps))]
    return jnp.log(jnp.diagonal(factor)).sum() - 0.5 * sum(z**2 for z in whitened)


LOG_DENSITIES: dict[str, Callable[[Values, Values], Traced]] = {
    "normal": normal,
    "student-t": student_t,
    "lognormal": lambda p, rows: normal(p, {"y": rows["log_y"]}),
    "gamma": gamma,
    "exponential": lambda p, rows: jnp.log(p["rate"]) - p["rate"] * rows["y"],
    "weibull": weibull,
    "poisson": lambda p, rows: rows["y"] * jnp.log(p["rate"]) - p["rate"],
    "binomial": lambda p, rows: rows["y"] * jnp.log(p["p"] / (1 - p["p"])) + rows["trials"] * jnp.log(1 - p["p"]),
    "negative-binomial": negative_binomial,
    "mvnormal": mvnormal,
}

# P(Y > y). Differences of these lose the far tails, which manychain keeps; they are the cheapest form for a peer.
SURVIVALS: dict[str, Callable[[Values, Traced], Traced]] = {
    "normal": lambda p, y: 0.5 * erfc((y - p["mu"]) * (np.sqrt(0.5) / p["sigma"])),
    "weibull": lambda p, y: jnp.exp(-jnp.exp(jnp.minimum(p["shape"] * (jnp.log(y) - jnp.log(p["scale"])), 5))),
}

LOG_PRIORS: dict[str, Callable[..., Traced]] = {
    "normal": lambda x, mean, sd: -0.5 * ((x - mean) / sd) ** 2,
    "half_normal": lambda x, sd: -0.5 * (x / sd) ** 2,
    "lognormal": lambda x, mean, sd: -0.5 * ((jnp.log(x) - mean) / sd) ** 2 - jnp.log(x),
    "gamma": lambda x, shape, rate: (shape - 1) * jnp.log(x) - rate * x,
    "inv_gamma": lambda x, shape, scale: -(shape + 1) * jnp.log(x) - scale / x,
    "beta": lambda x, a, b: (a - 1) * jnp.log(x) + (b - 1) * jnp.log(1 - x),
    "uniform": lambda x, low, high: 0.0,
}


def constrain(prior: Prior, start: Array, unit: Array, u: Traced) -> tuple[Traced, Traced]:
    """A parameter's value and its log prior with the Jacobian, at coordinates `u` that are 0 at the start."""
    arguments = [np.asarray(argument) for argument in prior.arguments]
    if prior.law == "dirichlet":
        log_w = jax.nn.log_softmax(np.log(start) + jnp.append(u, 0))
        return jnp.exp(log_w), jnp.sum(arguments[0] * log_w)
    if prior.law == "inv_wishart":  # a Wishart prior on the precision L L', with L's diagonal held as logarithms
        degrees, scale = arguments
        size = len(scale)
        row, column = np.tril_indices(size)
        lower = jnp.zeros(start.shape).at[:, row, column].set(u.reshape(len(start), -1))
        log_diagonal = jnp.diagonal(lower, axis1=1, axis2=2)
        first = np.linalg.cholesky(np.linalg.inv(start))
        factor = jnp.where(np.eye(size), first * jnp.exp(lower), first + lower)
        return factor, jnp.sum((degrees - np.arange(size)) * log_diagonal) - 0.5 * jnp.sum(factor * (scale @ factor))
    u = u.reshape(start.shape)
    if prior.law == "normal":
        value, log_jacobian = start + unit * u, 0.0
    elif prior.law in ("uniform", "beta"):
        low, high = arguments if prior.law == "uniform" else (np.array(0), np.array(1))
        share = jax.nn.sigmoid(u + np.log((start - low) / (high - start)))
        value, log_jacobian = low + (high - low) * share, jnp.log(share * (1 - share))
    else:
        value, log_jacobian = start * jnp.exp(u), 2 * u if prior.squared else u
    return value, jnp.sum(LOG_PRIORS[prior.law](value**2 if prior.squared else value, *arguments) + log_jacobian)


def merge_ties(rows: Columns) -> Columns:
    """Equal rows as one with a count, where that halves them."""
    names = [name for name in rows if name != "count"]
    _, first, place = np.unique(np.vstack([rows[name] for name in names]), True, True, axis=1)
    if 2 * len(first) > len(place):
        return rows
    return {name: rows[name][..., first] for name in names} | {"count": np.bincount(place, rows.get("count"))}


def parts_of(problem: Problem, every_row: bool) -> list[Columns]:
    """The rows as the likelihood takes them: exact values, intervals, or both apart."""
    options, table = problem.options, problem.table
    named = {"count": options.counts, "error": options.error, "trials": options.trials}
    rows = {role: table[name] for role, name in named.items() if name}
    if options.lower:
        lower, upper = table[options.lower], table[options.upper]
        exact = lower == upper
        parts = [{"y": lower[exact]}, {"lower": lower[~exact], "upper": upper[~exact]}]
    elif options.bin_upper:
        parts = [rows | {"lower": np.append(-np.inf, table[options.bin_upper][:-1]), "upper": table[options.bin_upper]}]
    elif options.rounded:
        parts = [rows | {"lower": problem.values - options.rounded / 2, "upper": problem.values + options.rounded / 2}]
    else:
        parts = [rows | {"y": problem.values}]
    parts = [part if every_row else merge_ties(part) for part in parts if next(iter(part.values())).size]
    for part in parts:
        if options.family in ("lognormal", "gamma", "weibull") and "y" in part:
            part["log_y"] = np.log(part["y"])
    return [{name: np.clip(column, -FAR, FAR).astype(np.float32) for name, column in part.items()} for part in parts]


def log_sum_exp(terms: list[Traced]) -> Traced:
    """Unrolled over components: XLA fuses this into one loop, and a stacked array runs several times slower."""
    if len(terms) == 2:  # one exponential is enough
        return jnp.maximum(*terms) + jnp.log(1 + jnp.exp(-jnp.abs(terms[0] - terms[1])))
    top = jax.lax.stop_gradient(reduce(jnp.maximum, terms))
    return top + jnp.log(reduce(jnp.add, [jnp.exp(term - top) for term in terms]))


class Density:
    """Owns a problem's rows and the layout of its coordinates."""

    def __init__(self, problem: Problem, every_row: bool = False) -> None:
        self.problem = problem
        self.parts = parts_of(problem, every_row)
        sizes = {name: start.size for name, start in problem.start.items()}
        sizes["w"] -= 1
        if "cov" in sizes:
            sizes["cov"] = int(np.tril(np.ones_like(problem.start["cov"])).sum())
        ends = np.cumsum(list(sizes.values()))
        self.slices = {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}
        self.dimension = int(ends[-1])
        self.width = float(np.sqrt(problem.options.k / problem.counts.sum()))  # a guess at the posterior's sd

    def constrained(self, u: Traced) -> tuple[Values, Traced]:
        start = self.problem.start
        unit = start.get("sigma", np.array(1.0))
        found = {name: constrain(self.problem.priors[name], start[name], unit, u[s]) for name, s in self.slices.items()}
        return {name: value for name, (value, _) in found.items()}, sum(prior for _, prior in found.values())

    def __call__(self, u: Traced, parts: list[Values] | None = None) -> Traced:
        options = self.problem.options
        values, total = self.constrained(u)
        components = [{name: v[k] if v.ndim else v for name, v in values.items()} for k in range(options.k)]

        def log_mass(lower: Traced, upper: Traced) -> Traced:
            above = SURVIVALS[options.family]
            return jnp.log(sum(p["w"] * (above(p, lower) - above(p, upper)) for p in components))

        for rows in parts or self.parts:
            if "y" in rows:
                each = log_sum_exp([jnp.log(p["w"]) + LOG_DENSITIES[options.family](p, rows) for p in components])
            else:
                each = log_mass(rows["lower"], rows["upper"])
            total += jnp.sum(rows["count"] * each if "count" in rows else each)
        if options.truncate:
            lower, upper = options.truncate.split(":")
            total -= self.problem.rows * log_mass(float(lower or -FAR), float(upper or FAR))
        return total

    def starts(self, *shape: int) -> Array:
        return np.random.default_rng(1).normal(0, self.width, (*shape, self.dimension)).astype(np.float32)

    def reported(self, draws: Array) -> Columns:
        """The parameters under manychain's names, from coordinates in the last axis of [chain, draw, coordinate]."""
        values = jax.jit(jax.vmap(jax.vmap(lambda u: self.constrained(u)[0])))(draws)
        values = {name: np.asarray(value, float) for name, value in values.items()}
        if "cov" in values:
            factor = values.pop("cov")
            cov = np.linalg.inv(factor @ factor.swapaxes(-1, -2))
            values["sigma"] = sigma = np.sqrt(np.diagonal(cov, axis1=-2, axis2=-1))
            values["corr"] = cov / sigma[..., None] / sigma[..., None, :]
        return dict(values)
