"""emcee's differential-evolution move, with the log density of all walkers in one compiled call.

Usage: python -m peers.emcee_ensemble two-clusters
"""

import emcee
import jax
import numpy as np

from peers.density import Density
from peers.problem import Array, load
from peers.protocol import timed
from peers.sampling import Sample, sampler_parser, serve_sampler

WALKERS = 256  # enough to hide the interpreter's cost of a step
WARMUP = 500
DRAWS = 50  # in a stretch
THIN = 4


def main() -> None:
    arguments = sampler_parser(__doc__).parse_args()
    problem = load(arguments.problem)
    density = Density(problem)
    starts = density.starts(2, WALKERS // 2)  # emcee moves half of the walkers at a time
    compiled, compile_seconds = timed(lambda: jax.jit(jax.vmap(density)).lower(starts[0]).compile())

    def log_density(positions: Array) -> Array:
        heights = np.asarray(compiled(positions.astype(np.float32)))
        return np.where(np.isnan(heights), -np.inf, heights)

    np.random.seed(1)
    sampler = emcee.EnsembleSampler(WALKERS, density.dimension, log_density, moves=emcee.moves.DEMove(), vectorize=True)
    first = emcee.State(np.concatenate(starts).astype(float), np.concatenate([log_density(half) for half in starts]))
    _, warmup_seconds = timed(lambda: sampler.run_mcmc(first, WARMUP, store=False))

    def sample(length: int) -> Sample:
        sampler.reset()
        _, seconds = timed(lambda: sampler.run_mcmc(None, length * DRAWS, thin_by=THIN))
        return Sample(density.reported(sampler.get_chain().swapaxes(0, 1)), warmup_seconds, seconds)

    serve_sampler(arguments, problem, sample, compile_seconds=compile_seconds)


if __name__ == "__main__":
    main()
