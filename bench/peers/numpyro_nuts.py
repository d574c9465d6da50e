"""NumPyro's NUTS in float32 with a dense mass matrix. Its kernel is compiled directly, without `MCMC`'s bookkeeping.

Usage: python -m peers.numpyro_nuts two-clusters
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from numpyro.infer.hmc import hmc

from peers.chains import compile_for, continuing
from peers.density import Density, Traced, Values, devices
from peers.problem import load
from peers.sampling import sampler_parser, serve_sampler

DRAWS = 100  # in a stretch


def nuts(density: Density, warmup: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """`start(key, position, parts)` gives a chain's state, and `advance` a later one with the draws between."""
    init_kernel, sample_kernel = hmc(potential_fn_gen=lambda parts: lambda u: -density(u, parts), algo="NUTS")

    def start(key: Traced, position: Traced, parts: list[Values] | None = None) -> Any:
        guess = density.width**2 * jnp.eye(density.dimension)
        return init_kernel(
            position,
            warmup,
            step_size=0.5,
            inverse_mass_matrix=guess,
            dense_mass=True,
            model_args=(parts,),
            rng_key=key,
        )

    def advance(state: Any, done: Traced, draws: int, parts: list[Values] | None = None) -> Any:
        """`done` counts the steps so far for all chains. Under `vmap` their own counts would make every step adapt."""

        def step(state: Any, index: Traced) -> Any:
            state = sample_kernel(state._replace(i=index), model_args=(parts,))
            return state, state.z

        return jax.lax.scan(step, state, done + jnp.arange(draws))

    return start, advance


def main() -> None:
    parser = sampler_parser(__doc__)
    parser.add_argument("--chains", type=int, help="by default, a number that suits the device")
    parser.add_argument("--warmup", type=int, default=300, help=f"a multiple of {DRAWS}")
    arguments = parser.parse_args()
    problem = load(arguments.problem)
    density = Density(problem)
    where = devices(density.dimension)
    each = max((arguments.chains or (32 * len(where) if where[0].platform == "cpu" else 8192)) // len(where), 1)

    start, advance = nuts(density, arguments.warmup)
    first = jax.random.split(jax.random.PRNGKey(1), (len(where), each)), density.starts(len(where), each)
    begin = compile_for(where, jax.vmap(start), *first)
    state, seconds = begin(*first)

    def go_on(chains: Any) -> Any:
        states, done = chains
        states, draws = jax.vmap(lambda state: advance(state, done, DRAWS))(states)
        return (states, done + DRAWS), draws

    state = state, jnp.zeros(len(where), int)
    stretch = compile_for(where, go_on, state)
    for _ in range(arguments.warmup // DRAWS):
        (state, _), more = stretch(state)
        seconds += more
    sample = continuing(density, stretch, state, seconds)
    serve_sampler(
        arguments, problem, sample, device=where[0].device_kind, compile_seconds=begin.seconds + stretch.seconds
    )


if __name__ == "__main__":
    main()
