"""BlackJAX's HMC in float32, with short trajectories and a dense mass matrix, which vectorises better than NUTS.

Usage: python -m peers.blackjax_hmc two-clusters
"""

from typing import Any

import jax
import jax.numpy as jnp

from peers.chains import compile_for, continuing
from peers.density import Density, Traced, devices
from peers.problem import load
from peers.sampling import sampler_parser, serve_sampler

DRAWS = 100  # in a stretch


def main() -> None:
    parser = sampler_parser(__doc__)
    parser.add_argument("--chains", type=int, help="by default, a number that suits the device")
    parser.add_argument("--warmup", type=int, default=500)
    parser.add_argument("--leapfrog", type=int, default=3, help="steps in a trajectory")
    arguments = parser.parse_args()
    problem = load(arguments.problem)
    density = Density(problem)
    where = devices(density.dimension)
    import blackjax  # not before, because this starts JAX

    each = max(arguments.chains // len(where), 1) if arguments.chains else 32 if where[0].platform == "cpu" else 16384

    def log_density(position: Traced) -> Traced:
        """In units of the posterior's width, since the adaptation shrinks the mass matrix toward a fixed one."""
        return density(density.width * position)

    def warm_up(key: Traced, position: Traced) -> Any:
        adaptation = blackjax.window_adaptation(
            blackjax.hmc, log_density, is_mass_matrix_diagonal=False, num_integration_steps=arguments.leapfrog
        )
        key, for_warmup = jax.random.split(key)
        (state, tuning), _ = adaptation.run(for_warmup, position, arguments.warmup)
        return key, state, tuning["step_size"], tuning["inverse_mass_matrix"]

    def advance(chain: Any) -> Any:
        key, state, step_size, inverse_mass = chain
        key, for_steps, for_jitter = jax.random.split(key, 3)
        # In these coordinates the mass matrix is the identity, which spares a triangular solve at every step.
        factor = jnp.linalg.cholesky(inverse_mass)
        kernel, ones = blackjax.hmc.build_kernel(), jnp.ones(density.dimension)

        def whitened(z: Traced) -> Traced:
            return log_density(state.position + factor @ z)

        def step(now: Any, random: Any) -> Any:
            now, _ = kernel(random[0], now, whitened, random[1] * step_size, ones, arguments.leapfrog)
            return now, now.position

        jitter = jax.random.uniform(for_jitter, (DRAWS,), minval=0.7, maxval=1.2)  # against periodic trajectories
        _, path = jax.lax.scan(
            step, blackjax.hmc.init(0 * ones, whitened), (jax.random.split(for_steps, DRAWS), jitter)
        )
        path = state.position + path @ factor.T
        return (key, state._replace(position=path[-1]), step_size, inverse_mass), density.width * path

    first = (
        jax.random.split(jax.random.PRNGKey(1), (len(where), each)),
        density.starts(len(where), each) / density.width,
    )
    warm = compile_for(where, jax.vmap(warm_up), *first)
    chains, seconds = warm(*first)
    stretch = compile_for(where, jax.vmap(advance), chains)
    sample = continuing(density, stretch, chains, seconds)
    serve_sampler(
        arguments, problem, sample, device=where[0].device_kind, compile_seconds=warm.seconds + stretch.seconds
    )


if __name__ == "__main__":
    main()
