"""One posterior for each group, K and scenario."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from manychain import _core
from manychain._data import array_of, column_named, frame_of, is_path, name_of, take_data
from manychain._fit import Fit
from manychain._options import given
from manychain._progress import Progress, shown
from manychain._result import ConvergenceWarning, Result

if TYPE_CHECKING:
    import pandas


class BatchFit(Fit):
    """One fit of a batch. It has draws, predictions and a report only under `keep_draws=True`."""

    group: dict[str, str]
    """The level of each grouping, as text."""
    scenario: str
    status: str
    """"ok", "unconverged" or "failed"."""
    message: str
    """Only where the status is not "ok"."""
    probability: float | None
    """Of this K among those of the scenario."""

    def _has_draws(self) -> bool:
        return self._run.draws()[1].size > 0

    def _with_draws(self) -> _core.Run:
        if self.status == "failed":
            raise ValueError(f"this fit failed, so it has no draws: {self.message}")
        if not self._has_draws():
            raise ValueError(
                "the batch holds no draws; give it keep_draws=True, which with out= puts them in draws.csv"
            )
        return self._run

    def report(self) -> str:
        """The page of this fit alone."""
        return self._with_draws().html()

    def _repr_html_(self) -> str | None:
        return super()._repr_html_() if self._has_draws() else None

    def __repr__(self) -> str:
        heading = ", ".join(f"{name} {level}" for name, level in (*self.group.items(), ("scenario", self.scenario)))
        return f"{heading}\n{f'Failed: {self.message}' if self.status == 'failed' else super().__repr__()}"


class Batch(Result):
    """A sequence of `BatchFit`, in order of group, then scenario, then K."""

    by: list[str]
    contrast: str | None
    groups: int
    ok: int
    """The number of fits with this status, as are `unconverged` and `failed`."""
    unconverged: int
    failed: int

    def __len__(self) -> int:
        return len(self._part("fits"))

    @overload
    def __getitem__(self, index: int) -> BatchFit: ...
    @overload
    def __getitem__(self, index: slice) -> list[BatchFit]: ...
    def __getitem__(self, index: int | slice) -> BatchFit | list[BatchFit]:
        places = range(len(self))
        if isinstance(index, slice):
            return [self[place] for place in places[index]]
        fit = self._part("fits")[places[index]]
        return fit if isinstance(fit, BatchFit) else BatchFit(*fit)

    def __iter__(self) -> Iterator[BatchFit]:
        return (self[place] for place in range(len(self)))

    def _original(self, name: str, texts: Any) -> list[Any]:
        """Levels as they were given, so that the tables can be merged with the data."""
        levels = self._part("levels").get(name, {})
        return [levels.get(text, text) for text in texts]

    def _with_keys(self, table: pandas.DataFrame, keys: list[list[str]]) -> pandas.DataFrame:
        for place, name in enumerate(self.by):
            heading = name
            while heading in table.columns:
                heading = "by_" + heading
            table.insert(place, heading, self._original(name, (key[place] for key in keys)))
        return table

    def summary(self) -> pandas.DataFrame:
        """A row for each group, K, scenario and parameter, as in summary.csv."""
        import pandas

        fits, parameters = map(pandas.DataFrame, self._part("tables"))
        fits = fits.iloc[parameters.pop("fit")].reset_index(drop=True)
        keys = fits.pop("key").tolist()
        return self._with_keys(pandas.concat([fits, parameters], axis=1), keys)

    def contrasts(self) -> pandas.DataFrame:
        """A row for each parameter in a group, minus the same one where the contrasted column is `reference`."""
        import pandas

        if self.contrast is None:
            raise ValueError("the batch has no contrasts; give it contrast=NAME, one of the columns in by")
        table = pandas.DataFrame(self._part("contrasts"))
        if table.empty:
            return table
        table["reference"] = self._original(self.contrast, table["reference"])
        return self._with_keys(table, table.pop("key").tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, ({name: list(self) if name == "fits" else self._part(name) for name in self._parts},)


def _grouping(name: str, values: Any) -> tuple[_core.Grouping, dict[str, Any]]:
    """Levels are told apart by their text, as in a table, where a missing value is the level ""."""
    import pandas

    column = values if isinstance(values, pandas.Series | pandas.Index | pandas.Categorical) else array_of(values)
    if column.ndim != 1:
        raise ValueError(f"by: '{name}' must be a list or a one-dimensional array, not of shape {column.shape}")
    codes, found = pandas.factorize(column, use_na_sentinel=False)
    texts = ["" if missing else str(level) for level, missing in zip(found, pandas.isna(found), strict=True)]
    merged, levels = pandas.factorize(np.array(texts, object))
    return (name, levels.tolist(), merged.astype(np.uint32)[codes]), dict(zip(texts, found, strict=True))


def _by_columns(frame: dict[str, Any] | None, by: Any) -> dict[str, Any]:
    if by is None:
        return {}
    names = [by] if isinstance(by, str) else by
    if frame is not None and isinstance(names, list | tuple):
        row_count = len(next(iter(frame.values())))
        if len(names) != row_count or all(name in frame for name in names):
            return {str(name): column_named(frame, name, "by") for name in names}
    if isinstance(by, str):
        return {by: column_named(frame, by, "by")}
    return frame_of(by) or {name_of(by, "group"): by}


def _scenarios(scenarios: Any) -> list[tuple[str, _core.Given | None]]:
    if isinstance(scenarios, Mapping):
        if not all(isinstance(options, Mapping) for options in scenarios.values()):
            raise ValueError("scenarios: give each a name and its options, as in {'wide': {'priors': [...]}}")
        return [(str(name), given(options)) for name, options in scenarios.items()]
    return [(os.fspath(path), None) for path in ([scenarios] if is_path(scenarios) else scenarios or [])]


def batch(
    data: Any = None,
    by: Any = None,
    k: int | range | str | None = None,
    *,
    scenarios: Any = None,
    progress: Progress = None,
    **options: Any,
) -> Batch:
    """Fits each group of rows, at each `k` and in each scenario.

    `by` names one or more columns, or holds each row's group. `scenarios` maps names to options, such as other priors,
    or lists TOML files. `contrast` names a grouping whose levels are compared, and `keep_draws` keeps the draws. With
    `out` the batch saves as it goes, and `resume=True` goes on after an interruption. The rest is as in `fit`.

    A group that cannot be fitted has the status "failed". Any fit that is not "ok" gives one `ConvergenceWarning`.
    """
    scenarios = options.pop("scenario", None) if scenarios is None else scenarios
    if is_path(data):
        options["by"] = by
    columns = {} if is_path(data) else _by_columns(frame_of(data), by)
    groupings = {name: _grouping(name, values) for name, values in columns.items()}
    source = take_data(data, options, taken=columns)
    with shown(progress) as show:
        coded = [grouping for grouping, _ in groupings.values()]
        parts = _core.batch(source, coded, _scenarios(scenarios), given({"k": k, **options}), show)
    result = Batch(parts | {"levels": {name: levels for name, (_, levels) in groupings.items()}})
    if result.ok < len(result):
        message = f"Of {len(result)} fits, {result.unconverged} did not converge and {result.failed} failed."
        warnings.warn(f"{message} Each fit's status says which.", ConvergenceWarning, stacklevel=2)
    return result
