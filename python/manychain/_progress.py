"""One line of progress on standard error."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

Progress = bool | Callable[[str, float], object] | None


@contextlib.contextmanager
def shown(progress: Progress) -> Iterator[Callable[[str, float], object] | None]:
    """Gives the function for the library to call. By default the line shows only in a terminal or notebook."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if callable(progress) or not progress:
        yield progress or None
        return
    quiet_until = time.monotonic() + 0.5
    width = 0

    def show(stage: str, done: float) -> None:
        nonlocal width
        if time.monotonic() >= quiet_until:
            line = f"{stage} [{'#' * int(30 * done):<30}] {done:4.0%}"
            width = max(width, len(line))
            print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)
