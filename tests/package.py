"""What the tests of the Python package share."""

from typing import Any

import numpy as np
from command import example_values

import manychain

Y = np.array(example_values(), float)
BRIEF: dict[str, Any] = {"chains": 64, "burn_in": 50, "draws": 8, "thin": 1}


def same_draws(one: manychain.Fit, other: manychain.Fit) -> bool:
    first, second = one.draws, other.draws
    return list(first) == list(second) and all(np.array_equal(first[name], second[name]) for name in first)


def timeless(value: Any) -> Any:
    """A JSON object without its timings."""
    if isinstance(value, dict):
        return {key: timeless(member) for key, member in value.items() if key != "seconds"}
    return value
