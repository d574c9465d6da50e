"""PyMC's model of a normal or Poisson mixture, compiled by Numba and sampled by nutpie with a chain for each core.

Usage: python -m peers.pymc_nutpie two-clusters
"""

from functools import reduce
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from peers import CORES
from peers.problem import Problem, load
from peers.protocol import timed
from peers.sampling import Sample, sampler_parser, serve_sampler

WARMUP = 400
DRAWS = 2000  # in a stretch
LAWS = {
    "normal": pm.Normal,
    "half_normal": pm.HalfNormal,
    "uniform": pm.Uniform,
    "gamma": pm.Gamma,
    "inv_gamma": pm.InverseGamma,
}


def compile_model(problem: Problem) -> Any:
    k, y, p, starts = problem.options.k, problem.values, {}, {}
    with pm.Model() as model:
        for name, prior in problem.priors.items():
            if name == "w":
                p[name], starts[name] = pm.Dirichlet(name, np.full(k, prior.arguments[0])), problem.start[name]
            elif prior.squared:
                variance, starts["sigma2"] = (
                    LAWS[prior.law]("sigma2", *prior.arguments, shape=k),
                    problem.start[name] ** 2,
                )
                p[name] = pm.Deterministic(name, pt.sqrt(variance))
            else:
                p[name], starts[name] = LAWS[prior.law](name, *prior.arguments, shape=k), problem.start[name]
        # Unrolled and without constants, which runs faster than pm.Mixture.
        if problem.options.family == "poisson":
            terms = [pt.log(p["w"][j]) - p["rate"][j] + y * pt.log(p["rate"][j]) for j in range(k)]
        else:
            terms = [
                pt.log(p["w"][j] / p["sigma"][j]) - 0.5 * ((y - p["mu"][j]) / p["sigma"][j]) ** 2 for j in range(k)
            ]
        pm.Potential("likelihood", pt.sum(problem.counts * reduce(pt.logaddexp, terms)))
    return nutpie.compile_pymc_model(model, initial_points=starts, jitter_rvs=set())


def main() -> None:
    arguments = sampler_parser(__doc__).parse_args()
    problem = load(arguments.problem)
    compiled, compile_seconds = timed(lambda: compile_model(problem))

    def run(draws: int) -> tuple[Any, float]:
        settings = {"tune": WARMUP, "chains": max(CORES, 2), "low_rank_modified_mass_matrix": True, "seed": 1}
        return timed(lambda: nutpie.sample(compiled, draws=draws, progress_bar=False, save_warmup=False, **settings))

    # nutpie does not time its phases apart. The first run also loads libraries.
    warmup_seconds = min(run(4)[1] for _ in range(3))

    def sample(length: int) -> Sample:
        trace, seconds = run(length * DRAWS)
        draws = {name: trace.posterior[name].to_numpy() for name in problem.start}
        return Sample(draws, warmup_seconds, max(seconds - warmup_seconds, 1e-3))

    serve_sampler(arguments, problem, sample, compile_seconds=compile_seconds)


if __name__ == "__main__":
    main()
