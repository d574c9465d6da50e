"""Writes Python's values as they would be typed, for the library's option tables to read."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping
from typing import Any

from manychain import _core


def _plain(value: Any) -> Any:
    """NumPy's arrays and numbers become Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _span(ends: Any) -> str:
    """(0.5, None) is "0.5:"."""
    return ":".join("" if end is None or end in (math.inf, -math.inf) else str(end) for end in _plain(ends))


def _text(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return " ".join(
            f"{name}={json.dumps(one, separators=(',', ':'), default=_plain)}" for name, one in value.items()
        )
    return str(value)


def _texts(name: str, value: Any) -> list[str]:
    value = _plain(value)
    several = isinstance(value, list | tuple | range)
    if name == "k" and several:
        if (
            not value
            or not all(isinstance(k, int) for k in map(_plain, value))
            or list(value) != list(range(value[0], value[-1] + 1))
        ):
            raise ValueError("k: give one number, or consecutive ones such as range(1, 7) or '1:6'")
        return [f"{value[0]}:{value[-1]}"]
    if name == "truncate" and several:
        return [_span(value)]
    if name == "axis" and isinstance(value, Mapping):
        return [axis if ends is None else f"{axis}={_span(ends)}" for axis, ends in value.items()]
    if name == "where" and isinstance(value, Mapping):
        return [f"{column}={text}" for column, wanted in value.items() for text in _texts("", wanted)]
    return [_text(one) for one in value] if several else [_text(value)]


def given(options: Mapping[str, Any]) -> _core.Given:
    """An option that is None is left to its default."""
    named = {name: value for name, value in options.items() if value is not None}
    for plural, singular in (("axes", "axis"), *((name + "s", name) for name in options)):
        if plural in named and singular in named:
            raise ValueError(f"{singular} is given twice, also as {plural}")
    if "axes" in named:
        named["axis"] = named.pop("axes")
    return [(name, _texts(name, value)) for name, value in named.items()]


def options_help() -> str:
    """The options of the model, the sampler and the machine, to end a docstring."""
    lines = (
        f"    {name.replace('-', '_')}={value or 'BOOL'}\n        {words}\n" for name, value, words in _core.options()
    )
    return "\n    Options\n    -------\n" + "".join(lines)
