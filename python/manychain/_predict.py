"""Membership and density of new points."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from manychain import _core
from manychain._data import ROLES, array_of, frame_of, take_data
from manychain._result import Judged

if TYPE_CHECKING:
    import pandas


class Prediction(Judged):
    """Arrays with a row for each point, in order. A point that lacks a value has NaN, and the label -1."""

    columns: list[str]
    value: _core.Floats
    """(point,), or (point, column)."""
    label: NDArray[np.int32]
    """The component of highest mean membership."""
    density: _core.Floats
    membership: _core.Floats
    """(point, component): the posterior mean of P(component | x)."""
    membership_q5: _core.Floats
    membership_q95: _core.Floats
    likeliest: _core.Floats
    """(point, component): the share of draws in which the component is the most probable."""

    @cached_property
    def _arrays(self) -> dict[str, NDArray[Any]]:
        values = self._part("value")
        arrays = {"value": np.column_stack(values) if len(values) > 1 else values[0], "label": self._part("label")}
        for name, by_component, columns in self._part("series"):
            arrays[name] = np.column_stack(columns) if by_component else columns[0]
        return arrays

    @cached_property
    def _members(self) -> dict[str, Any]:
        return super().to_dict() | self._arrays

    @property
    def points(self) -> list[dict[str, Any]]:
        """A dictionary for each point, with None for what is missing or infinite."""
        lists = (
            np.ma.masked_where(array < 0 if name == "label" else ~np.isfinite(array), array).tolist()
            for name, array in self._arrays.items()
        )
        return [dict(zip(self._arrays, row, strict=True)) for row in zip(*lists, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        """The object that the command prints with `--json`."""
        return super().to_dict() | {"points": self.points}

    def summary(self) -> pandas.DataFrame:
        """A row for each point, with the columns of the command's CSV."""
        import pandas

        columns = [*zip(self.columns, self._part("value"), strict=True), ("label", self.label)]
        for name, by_component, arrays in self._part("series"):
            columns += [(f"{name}[{k}]" if by_component else name, array) for k, array in enumerate(arrays)]
        return pandas.concat([pandas.Series(array, name=name) for name, array in columns], axis=1)

    def __len__(self) -> int:
        return len(self._part("label"))

    def __repr__(self) -> str:
        return repr(self.summary())


def take_points(points: Any, options: dict[str, Any], fitted: _core.Columns) -> _core.Columns:
    """Unless the options name others, a frame gives the columns that were fitted. Arrays give theirs in that order."""
    names = [name for role, name, _ in fitted if role == "column"]
    chosen = any(options.get(option) is not None for option in ("column", "columns"))
    chosen |= any(options.get(option) is not None for option, (_, is_edge) in ROLES.items() if is_edge)
    if frame := frame_of(points):
        for option, (role, is_edge) in ROLES.items():
            name = next((name for its_role, name, _ in fitted if its_role == role), None)
            if name in frame and role != "counts" and not (is_edge and chosen):
                options.setdefault(option, name)
        if names and not chosen and (len(names) > 1 or names[0] in frame):
            options["column"] = names
    elif points is not None:
        array = array_of(points)
        points = np.atleast_2d(array) if len(names) > 1 else np.atleast_1d(array)
    columns = take_data(points, options)
    assert not isinstance(columns, bytes)
    count = sum(role == "column" for role, _, _ in columns)
    if count not in (0, max(1, len(names))):
        raise ValueError(f"a point has a value for each of {', '.join(names) or 'one column'}, and these have {count}")
    return [
        (role, names[i] if i < min(count, len(names)) else name, values)
        for i, (role, name, values) in enumerate(columns)
    ]
