"""Prints arviz_cases.inc: ArviZ 0.23's statistics for the draws that arviz_test.cpp regenerates."""

from collections.abc import Iterator
from typing import NamedTuple

import arviz
import numpy as np


class Case(NamedTuple):
    """The fields of `Recipe` in arviz_test.cpp, which explains them."""

    name: str
    chains: int
    draws: int
    memory: int = 0
    repeats: int = 0
    grain: int = 1
    apart: int = 0
    scale: float = 1.0
    offset: float = 0.0


CASES = [
    Case("independent", 4, 1000),
    Case("rejections", 32, 80, memory=500, repeats=600),
    Case("many_short_chains", 2048, 32, repeats=100),
    Case("odd_draws", 7, 333, memory=700, repeats=300),
    Case("one_chain", 1, 501, memory=800),
    Case("antithetic", 4, 500, memory=-700),
    Case("few_values", 6, 200, memory=600, grain=2**20),
    Case("five_draws", 50, 5),
    Case("eleven_draws", 9, 11, memory=900),
    Case("chains_apart", 4, 300, apart=2**20),
    Case("thousands_of_lags", 3, 6001, memory=1020, apart=2**23),
    Case("offset", 8, 250, memory=500, repeats=200, scale=1e-9, offset=1e8),
    Case("small", 8, 250, memory=500, repeats=200, scale=1e-12),
    Case("far_apart", 64, 2000, scale=1e-6, apart=2**52),
]


def split_mix() -> Iterator[int]:
    """SplitMix64 from a state of 0."""
    mask = 2**64 - 1
    state = 0
    while True:
        state = (state + 0x9E3779B97F4A7C15) & mask
        bits = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & mask
        bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & mask
        yield bits ^ (bits >> 31)


def divide(value: int, by: int) -> int:
    """Rounds toward zero, as C++ does."""
    return abs(value) // by * (1 if value > 0 else -1)


def draws_of(case: Case) -> list[list[float]]:
    random = split_mix()
    chains = []
    for chain in range(case.chains):
        state = 0
        values = []
        for draw in range(case.draws):
            bits = next(random)
            if draw == 0 or bits % 1024 >= case.repeats:
                state = divide(state * case.memory, 1024) + (bits >> 44) - (bits >> 24) % 2**20
            values.append(float(divide(state, case.grain) + chain % 2 * case.apart) * case.scale + case.offset)
        chains.append(values)
    return chains


def main() -> None:
    print(f"// Written by arviz_cases.py with ArviZ {arviz.__version__}.")
    print("// {recipe}, {mean, sd, q5, q50, q95, ess_bulk, ess_tail, rhat}")
    for case in CASES:
        draws = np.array(draws_of(case))
        statistics = [
            draws.mean(),
            draws.std(ddof=1),
            *np.quantile(draws, [0.05, 0.5, 0.95]),
            arviz.ess(draws, method="bulk"),
            arviz.ess(draws, method="tail"),
            arviz.rhat(draws),
        ]
        numbers = ", ".join(repr(float(value)).replace("nan", "unknown") for value in statistics)
        print(f'{{{{"{case.name}", {", ".join(map(str, case[1:]))}}},\n {{{numbers}}}}},')


if __name__ == "__main__":
    main()
