"""The package among threads, signals and other processes."""

import multiprocessing
import signal
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pytest
from package import BRIEF, Y, same_draws

import manychain

pytestmark = pytest.mark.filterwarnings("ignore::manychain.ConvergenceWarning", "ignore:.*fork:DeprecationWarning")
# Each of these would take days.
ENDLESS: dict[str, Any] = {"chains": 64, "draws": 100, "thin": 10**9}
CALLS: dict[str, Callable[..., Any]] = {
    "fit": partial(manychain.fit, Y, **ENDLESS),
    "batch": partial(manychain.batch, Y, np.arange(len(Y)) % 3, **ENDLESS),
    "calibrate": partial(manychain.calibrate, 100, **ENDLESS),
    "sensitivity": partial(manychain.sensitivity, Y, steps=10**7),
}


@pytest.mark.parametrize("name", CALLS)
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_call(name: str) -> None:
    begun = threading.Event()

    def interrupt() -> None:
        begun.wait()
        signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    thread = threading.Thread(target=interrupt)
    thread.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            CALLS[name](progress=lambda *_: begun.set())
    finally:
        begun.set()
        thread.join()
        signal.signal(signal.SIGINT, before)


def test_an_error_in_progress_comes_out_unchanged_and_the_batch_resumes(tmp_path: Path) -> None:
    def fail(stage: str, done: float) -> None:
        raise ZeroDivisionError(stage, done)

    run = partial(manychain.batch, Y, np.arange(len(Y)) % 20, **BRIEF)
    with pytest.raises(ZeroDivisionError):
        run(out=tmp_path, progress=fail)
    assert run(out=tmp_path, resume=True).summary().equals(run().summary())


def test_progress_is_a_line_that_is_cleared(
    capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("time.monotonic", iter(range(10**6)).__next__)
    manychain.fit(Y, **BRIEF)
    assert capsys.readouterr() == ("", "")
    manychain.fit(Y, progress=True, **BRIEF)
    out, err = capsys.readouterr()
    assert (out, "%" in err, err.endswith(" \r")) == ("", True, True)


def test_threads_and_processes_give_the_same_draws(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PYTHONPATH", str(Path(manychain.__file__).parents[1]))
    run: Callable[[int], manychain.Fit] = partial(manychain.fit, Y, threads=2, **BRIEF)
    expected = [run(k) for k in (1, 2)]
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert all(map(same_draws, pool.map(run, (1, 2)), expected))
    for backend in ("threading", "loky"):
        fits = joblib.Parallel(2, backend=backend)(joblib.delayed(run)(k) for k in (1, 2))
        assert all(map(same_draws, fits, expected))
