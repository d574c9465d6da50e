"""The examples in the guides run. Those of other tools run where the tool is installed."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from command import MANYCHAIN, ROOT

import manychain

pytestmark = pytest.mark.filterwarnings("error::manychain.ConvergenceWarning")


def blocks(page: str, language: str) -> list[str]:
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert found
    return found


def test_the_python_guide(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    names: dict[str, Any] = {}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert (names["best"].k, len(names["study"])) == (2, 12)


def test_the_cpp_guide_makes_the_same_fit(tmp_path: Path) -> None:
    (tmp_path / "main.cpp").write_text(blocks("cpp.md", "cpp")[0])
    library = [f"-I{ROOT}/include", f"-L{MANYCHAIN.parent}", f"-Wl,-rpath,{MANYCHAIN.parent}", "-lmanychain"]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run(
        [compiler, "-std=c++20", "-Wall", "-Wextra", "-Werror", "main.cpp", *library], cwd=tmp_path, check=True
    )
    subprocess.run([tmp_path / "a.out"], cwd=tmp_path, check=True)
    y = manychain.simulate(300, "w=[0.4,0.6] mu=[120,200] sigma=[30,20]")["y"]
    fit = manychain.fit(y, priors="mu ~ normal([120, 190], 10)", seed=5)
    assert np.array_equal(manychain.load(tmp_path / "run").draws["mu"], fit.draws["mu"])


@pytest.mark.parametrize("tool", ["manychain", "sklearn", "pymc"])
def test_the_same_model_in_each_tool(tool: str) -> None:
    pytest.importorskip(tool)
    ours, pymc, sklearn = blocks("other-tools.md", "python")
    names: dict[str, Any] = {}
    exec(ours, names)
    mean, sd = (names["fit"].summary()[statistic].to_numpy() for statistic in ("mean", "sd"))
    if tool == "pymc":
        exec(pymc, names)
        draws = names["posterior"].posterior
        theirs = np.concatenate([draws[name].mean(("chain", "draw")) for name in ("w", "mu", "sigma")])
        assert (abs(theirs - mean) < 5 * sd / np.sqrt(400)).all()  # PyMC itself warns below an ESS of 400
    elif tool == "sklearn":
        exec(sklearn, names)
        assert (abs(np.concatenate([names["w"], names["mu"], names["sigma"]]) - mean) < sd).all()
    else:
        assert (abs(mean - [0.4, 0.6, 120, 200, 30, 20]) < 4 * sd).all()


def test_the_install_guide_and_the_build_name_the_same_packages(tmp_path: Path) -> None:
    """A build that can find nothing, not even a compiler."""
    nowhere = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")]
    options = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", "-DCMAKE_CXX_COMPILER=NOTFOUND", "-DMANYCHAIN_PYTHON=/absent"]
    done = subprocess.run(
        ["cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", *nowhere, *options], capture_output=True, text=True
    )
    assert done.returncode != 0
    (advice,) = re.findall("sudo apt-get install .*", done.stderr)
    assert set(advice.split()) == set(blocks("install.md", "sh")[0].split()) - {"\\", "cmake", "ninja-build"}
