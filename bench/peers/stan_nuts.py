"""Stan's NUTS with a dense metric and a chain for each core, through CmdStan, which $CMDSTAN names.

Usage: python -m peers.stan_nuts two-clusters --build FOLDER
"""

import re
import shutil
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np

from peers import CORES
from peers.problem import Problem, load
from peers.protocol import timed
from peers.sampling import Sample, sampler_parser, serve_sampler

WARMUP = 300
DRAWS = 1000  # in a stretch
SCALE_LAWS = ["half_normal", "uniform", "inv_gamma"]


def compile_model(folder: Path) -> tuple[Any, float]:
    """The model, and the time of its first compilation in this folder."""
    source, record = folder / "mixture.stan", folder / "compile_seconds.txt"
    if not record.exists():
        folder.mkdir(exist_ok=True)
        shutil.copy(Path(__file__).with_name(source.name), source)
        _, seconds = timed(lambda: cmdstanpy.compile_stan_file(source, stanc_options={"O1": True}))
        record.write_text(str(seconds))
    return cmdstanpy.CmdStanModel(exe_file=source.with_suffix("")), float(record.read_text())


def data_of(problem: Problem) -> dict[str, Any]:
    k, priors = problem.options.k, problem.priors
    a, b = priors["mu" if "mu" in priors else "rate"].arguments
    scale = priors.get("sigma")
    return {
        "n": problem.rows,
        "k": k,
        "poisson": int(problem.options.family == "poisson"),
        "y": problem.values,
        "count": problem.counts,
        "concentration": priors["w"].arguments[0],
        "location_a": np.full(k, a),
        "location_b": np.full(k, b),
        "scale_law": SCALE_LAWS.index(scale.law) + 1 if scale else 0,
        "scale_a": scale.arguments[0] if scale else 0,
        "scale_b": scale.arguments[-1] if scale else 0,
    }


def seconds_of(phase: str, paths: list[str]) -> float:
    """The slowest chain's, by Stan's own clock."""
    return max(float(re.findall(rf"(\S+) seconds \({phase}\)", Path(path).read_text()[-500:])[0]) for path in paths)


def main() -> None:
    parser = sampler_parser(__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a folder that keeps the compiled model")
    arguments = parser.parse_args()
    problem = load(arguments.problem)
    model, compile_seconds = compile_model(arguments.build)
    start = problem.start | {"w": problem.start["w"] / problem.start["w"].sum()}
    settings = {"chains": max(CORES, 2), "iter_warmup": WARMUP, "metric": "dense_e", "inits": start, "seed": 1}

    def sample(length: int) -> Sample:
        fit = model.sample(data_of(problem), iter_sampling=length * DRAWS, show_progress=False, **settings)
        shape = fit.chains, length * DRAWS, -1
        draws = {name: fit.stan_variable(name).reshape(shape) for name in problem.start}
        return Sample(draws, seconds_of("Warm-up", fit.csv_files), seconds_of("Sampling", fit.csv_files))

    serve_sampler(arguments, problem, sample, compile_seconds=compile_seconds)


if __name__ == "__main__":
    main()
