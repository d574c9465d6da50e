"""Compiles and runs many chains in JAX: `pmap` over the cores, or one accelerator, and `vmap` within each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from peers.density import Density, Traced
from peers.problem import Array
from peers.protocol import timed
from peers.sampling import Sample


@dataclass
class Compiled:
    run: Callable[..., Any]
    seconds: float

    def __call__(self, *arguments: Any) -> tuple[Any, float]:
        """The result, once it is complete, and the time that took."""
        return timed(lambda: jax.block_until_ready(self.run(*arguments)))


def compile_for(devices: list[Any], function: Callable[..., Any], *arguments: Any) -> Compiled:
    """The first axis of each argument runs over the devices."""
    return Compiled(*timed(lambda: jax.pmap(function, devices=devices).lower(*arguments).compile()))


def joined(stretches: list[Traced]) -> Array:
    """[chain, draw, coordinate] from stretches of [device, chain, draw, coordinate]."""
    return np.concatenate([np.asarray(draws).reshape(-1, *draws.shape[2:]) for draws in stretches], axis=1)


def continuing(density: Density, stretch: Compiled, state: Any, warmup_seconds: float) -> Callable[[int], Sample]:
    """A sampler that goes on from `state`, where `stretch(state)` gives the next state and some draws."""

    def sample(length: int) -> Sample:
        nonlocal state
        kept, seconds = [], 0.0
        for _ in range(length):
            (state, draws), more = stretch(state)
            kept.append(draws)
            seconds += more
        return Sample(density.reported(joined(kept)), warmup_seconds, seconds)

    return sample
