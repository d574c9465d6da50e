"""Random-walk Metropolis in JAX and float32, with a dense proposal tuned on the pooled chains.

Usage: python -m peers.jax_walk normal:300:2 --every-row
"""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from peers.chains import Compiled, compile_for, continuing, joined
from peers.density import Density, Traced, devices
from peers.problem import load
from peers.sampling import Sample, sampler_parser, serve_sampler

DRAWS = 32  # in a stretch
ROUNDS = 5  # of warm-up, a stretch each


class Walk(NamedTuple):
    key: Traced
    position: Traced  # [chain, coordinate]
    height: Traced
    factor: Traced  # of the proposal's covariance
    acceptance: Traced  # over the last stretch


def thin_for(density: Density) -> int:
    """A tuned walk forgets in over three steps for each dimension, so this loses next to no ESS."""
    return min(density.dimension, 12)


def compile_walk(density: Density, where: list[Any], chains: int, rng: str) -> tuple[Compiled, Walk]:
    thin, shape = thin_for(density), (max(chains // len(where), 1), density.dimension)

    def step(walk: Walk, random: Traced) -> tuple[Walk, None]:
        noise, threshold = random
        proposal = walk.position + noise
        height = jax.vmap(density)(proposal)
        taken = height - walk.height > threshold
        position, height = jnp.where(taken[:, None], proposal, walk.position), jnp.where(taken, height, walk.height)
        return walk._replace(position=position, height=height, acceptance=walk.acceptance + taken), None

    def draw(walk: Walk, _: None) -> tuple[Walk, Traced]:
        key, for_noise, for_threshold = jax.random.split(walk.key, 3)
        noise = jax.random.normal(for_noise, (thin, *shape)) @ walk.factor.T
        threshold = jnp.log(jax.random.uniform(for_threshold, (thin, shape[0])))
        walk, _ = jax.lax.scan(step, walk._replace(key=key), (noise, threshold))
        return walk, walk.position

    def stretch(walk: Walk) -> tuple[Walk, Traced]:
        walk, draws = jax.lax.scan(draw, walk._replace(acceptance=jnp.zeros(shape[0])), length=DRAWS)
        return walk._replace(acceptance=walk.acceptance / (DRAWS * thin)), draws.swapaxes(0, 1)

    keys = jax.random.split(jax.random.key(1, impl=rng), len(where))
    factor = np.stack([np.eye(density.dimension) * density.width / np.sqrt(density.dimension)] * len(where))
    zeros = np.zeros((len(where), shape[0]), np.float32)
    walk = Walk(keys, density.starts(len(where), shape[0]), zeros - np.inf, factor.astype(np.float32), zeros)
    return compile_for(where, stretch, walk), walk


def warm_up(stretch: Compiled, walk: Walk) -> tuple[Walk, float]:
    """The proposal takes its shape from the covariance within chains, and its size from the acceptance rate."""
    dimension = walk.position.shape[-1]
    scale, seconds = 2.38 / np.sqrt(dimension), 0.0
    for done in range(ROUNDS):
        (walk, kept), more = stretch(walk)
        seconds += more
        draws = joined([kept])
        gaps = (draws - draws.mean(axis=1, keepdims=True)).reshape(-1, dimension).astype(float)
        if done > 1:
            scale *= np.log(0.7 * (0.23 + 0.2 / dimension)) / np.log(
                0.7 * max(np.mean(np.asarray(walk.acceptance)), 1e-3)
            )
        factor = scale * np.linalg.cholesky(gaps.T @ gaps / len(gaps))
        walk = walk._replace(factor=np.stack([factor] * len(walk.factor)).astype(np.float32))
    return walk, seconds


def main() -> None:
    parser = sampler_parser(__doc__)
    parser.add_argument(
        "--chains", type=int, nargs="+", help="the fastest is taken; by default, some that suit the device"
    )
    parser.add_argument("--rng", nargs="+", default=["threefry2x32", "unsafe_rbg"], help="the fastest is taken")
    parser.add_argument("--every-row", action="store_true", help="do not merge tied rows")
    arguments = parser.parse_args()
    where = devices()
    problem = load(arguments.problem)
    density = Density(problem, arguments.every_row)
    counts = arguments.chains or ([64 * len(where), 256 * len(where)] if where[0].platform == "cpu" else [16384, 65536])

    tried = []
    for chains, rng in itertools.product(counts, arguments.rng):
        stretch, walk = compile_walk(density, where, chains, rng)
        tried.append((min(stretch(walk)[1] for _ in range(2)) / walk.height.size, rng, stretch, walk))
    _, rng, stretch, walk = min(tried, key=lambda trial: trial[0])
    go_on = continuing(density, stretch, *warm_up(stretch, walk))

    def sample(length: int) -> Sample:
        return replace(go_on(length), steps=length * DRAWS * thin_for(density) * walk.height.size)

    serve_sampler(arguments, problem, sample, device=where[0].device_kind, rng=rng, compile_seconds=stretch.seconds)


if __name__ == "__main__":
    main()
