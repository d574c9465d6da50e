"""NumPyro's NUTS on many groups, a chain for each, compiled once: every group is padded to the longest.

Usage: python -m peers.numpyro_batch groups:128
"""

from typing import Any

import jax
import numpy as np

from peers.chains import compile_for, joined
from peers.density import Density, Traced, Values, devices
from peers.numpyro_nuts import nuts
from peers.problem import load, split_groups
from peers.protocol import Result, parser_for, serve
from peers.sampling import summarise

WARMUP = 150  # the least at which NumPyro keeps its full schedule of adaptation
DRAWS = 1000


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--ess", type=float, default=1000, help="of each fit")
    arguments = parser.parse_args()
    where = devices()
    problem = load(arguments.problem)
    groups = split_groups(problem)
    shape = len(where), len(groups) // len(where)
    groups = groups[: shape[0] * shape[1]]
    density = Density(load("normal:300:2"))  # the same priors and start, at a group's size
    start, advance = nuts(density, WARMUP)

    def padded(columns: list[Any]) -> Any:
        longest = max(map(len, columns))
        return np.array([np.pad(c, (0, longest - len(c))) for c in columns], np.float32).reshape(*shape, longest)

    def warm_up(key: Traced, position: Traced, rows: Values) -> Any:
        return advance(start(key, position, [rows]), 0, WARMUP, [rows])[0]

    rows = {"y": padded(groups), "count": padded([np.ones(len(y)) for y in groups])}
    first = jax.random.split(jax.random.PRNGKey(1), shape), density.starts(*shape), rows
    warm = compile_for(where, jax.vmap(warm_up), *first)
    sample = compile_for(
        where, jax.vmap(lambda state, rows: advance(state, WARMUP, DRAWS, [rows])[1]), warm(*first)[0], rows
    )

    def measure() -> Result:
        state, warmup_seconds = warm(*first)
        kept, sampling_seconds = sample(state, rows)
        draws = density.reported(joined([kept]))
        fits = [summarise(problem, {name: x[g : g + 1] for name, x in draws.items()}) for g in range(len(groups))]
        # As if each group had stopped on reaching its ESS.
        needed = np.mean([arguments.ess / min(summary["ess"] for summary in fit.values()) for fit in fits])
        return {
            "fits_per_second": len(groups) / (warmup_seconds + needed * sampling_seconds),
            "compile_seconds": warm.seconds + sample.seconds,
            "fits": fits,
        }

    serve(arguments, measure)


if __name__ == "__main__":
    main()
