"""Figures with their spread, verdicts on targets, and tables of them as Markdown."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass


class Failed(Exception):
    """A program gave no result. That costs the benchmark one row, or one suite."""


@dataclass(frozen=True)
class Spread:
    median: float
    least: float
    most: float


@dataclass(frozen=True)
class Target:
    bound: str
    met: bool


@dataclass(frozen=True)
class Check:
    """Whether a timing can be trusted; unlike a missed target, a failed check fails the run."""

    text: str
    passed: bool


Cell = str | int | float | Spread | Target | Check
Row = dict[str, Cell]


@dataclass(frozen=True)
class Table:
    title: str
    method: str
    rows: list[Row]


def spread(values: Iterable[float]) -> Spread:
    ordered = sorted(values)
    return Spread(statistics.median(ordered), ordered[0], ordered[-1])


def ratio(tops: Iterable[float], bottoms: Iterable[float]) -> Spread:
    """Each figure is set against the other side's of the same round, so a slow spell of the machine cancels."""
    return spread(top / bottom for top, bottom in zip(tops, bottoms, strict=True))


def at_least(figure: Spread | float, bound: float) -> Target:
    return Target(f"≥ {bound:g}", (figure.median if isinstance(figure, Spread) else figure) >= bound)


def at_most(figure: Spread | float, bound: float) -> Target:
    return Target(f"≤ {bound:g}", (figure.median if isinstance(figure, Spread) else figure) <= bound)


def row(labels: Row, measure: Callable[..., Row], *arguments: object) -> Row:
    """The labels with the cells that `measure(*arguments)` gives, or with the reason why it gave none."""
    try:
        return labels | measure(*arguments)
    except Failed as failure:
        return labels | {"Failure": Check(str(failure), False)}


def three_digits(value: float) -> str:
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    value = float(f"{value:.3g}")
    if abs(value) >= 1e6:
        return three_digits(value / 1e9) + "G" if abs(value) >= 1e9 else three_digits(value / 1e6) + "M"
    return f"{value:,.{max(2 - math.floor(math.log10(abs(value))), 0)}f}"


def text_of(cell: Cell) -> str:
    match cell:
        case Spread(median, least, most):
            return three_digits(median) + (f" ±{(most - least) / 2 / median:.0%}" if most > least and median else "")
        case Target(bound, met):
            return f"{bound}: {'met' if met else '**missed**'}"
        case Check(text, passed):
            return text_of(text if passed else f"**{text}**")
        case float():
            return three_digits(cell)
        case int():
            return f"{cell:,}"
    return cell.replace("|", "\\|")


def markdown(table: Table) -> str:
    if not table.rows:
        return f"## {table.title}\n\n{table.method}\n\n"
    names = list(dict.fromkeys(name for cells in sorted(table.rows, key=len, reverse=True) for name in cells))
    lines = [names, *([text_of(cells.get(name, "")) for name in names] for cells in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    grid = "".join("| " + " | ".join(map(str.ljust, line, widths)) + " |\n" for line in lines)
    return f"## {table.title}\n\n{table.method}\n\n{grid}\n"
