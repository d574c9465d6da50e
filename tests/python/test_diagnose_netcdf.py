"""`manychain diagnose` reads the files that ArviZ writes, and agrees with its statistics."""

from pathlib import Path

import arviz
import numpy as np
import pytest
from command import BRIEF, EXAMPLE, fit_json, output_of, refusal_of, strict_json


def test_agrees_with_arviz(tmp_path: Path) -> None:
    source = np.random.default_rng(1)
    data = arviz.from_dict(
        {
            "tau": source.standard_cauchy((4, 301)),
            "count": source.poisson(2, (4, 301, 2)),
            "theta": source.normal(size=(4, 301, 2, 3)).cumsum(axis=1),
        },
        coords={"site": ["north", "south"], "year": [2020, 2021, 2022]},
        dims={"theta": ["site", "year"]},
    )
    data.to_netcdf(str(tmp_path / "posterior"))
    ours = strict_json(output_of("diagnose", tmp_path / "posterior", "--json"))["parameters"]
    assert len(ours) == 9
    for name, draws in {
        "tau": data["posterior"]["tau"],
        "count[1]": data["posterior"]["count"][:, :, 1],
        "theta[south,2020]": data["posterior"]["theta"][:, :, 1, 0],
    }.items():
        theirs = [arviz.rhat(draws.values), *(arviz.ess(draws.values, method=kind) for kind in ("bulk", "tail"))]
        assert [ours[name][key] for key in ("rhat", "ess_bulk", "ess_tail")] == pytest.approx(theirs, rel=1e-6)


def test_reads_a_saved_run_in_either_form(tmp_path: Path) -> None:
    fit = fit_json(EXAMPLE, *BRIEF, "--out", tmp_path, "--csv-draws")["parameters"]
    for path in (tmp_path, tmp_path / "draws.csv"):
        found = strict_json(output_of("diagnose", path, "--json"))["parameters"]
        assert {name: found[name]["rhat"] for name in fit} == {name: fit[name]["rhat"] for name in fit}


def test_refuses_files_without_a_posterior(tmp_path: Path) -> None:
    path = tmp_path / "prior.nc"
    arviz.from_dict(prior={"a": np.zeros((1, 5))}).to_netcdf(str(path))
    assert "no group 'posterior'" in refusal_of("diagnose", path)
    path.write_bytes(path.read_bytes()[:500])
    assert "cannot read" in refusal_of("diagnose", path)
