"""ArviZ opens a saved run, and agrees with its statistics."""

from pathlib import Path

import arviz
import numpy as np
import pytest
from command import EXAMPLE, example_values, fit_json

pytestmark = pytest.mark.filterwarnings("ignore:More chains")


@pytest.mark.parametrize(
    "options",
    [
        [],
        # Rejections leave many ties, and an odd number of draws splits unevenly.
        ["--moves", "random-walk", "--chains", "48", "--draws", "301", "--thin", "1"],
    ],
)
def test_arviz_agrees_on_draws_nc(options: list[str], tmp_path: Path) -> None:
    fit = fit_json(EXAMPLE, "--out", tmp_path, *options)
    saved = arviz.from_netcdf(tmp_path / "draws.nc")
    assert set(saved.groups()) == {"posterior", "sample_stats", "observed_data", "warmup_posterior"}
    assert dict(saved.posterior["mu"].sizes) == {"chain": fit["chains"], "draw": fit["draws"], "component": 2}
    assert np.isfinite(saved.sample_stats["lp"]).all()
    assert list(saved.observed_data["minutes"].values) == [float(value) for value in example_values()]

    theirs = {
        "mean": saved.posterior.mean(("chain", "draw")),
        "rhat": arviz.rhat(saved),
        "ess_bulk": arviz.ess(saved, method="bulk"),
        "ess_tail": arviz.ess(saved, method="tail"),
    }
    for statistic, values in theirs.items():
        for variable in ("w", "mu", "sigma"):
            ours = [fit["parameters"][f"{variable}[{k}]"][statistic] for k in range(2)]
            assert ours == pytest.approx(values[variable].values, rel=1e-6), (statistic, variable)
