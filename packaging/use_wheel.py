"""Usage: use_wheel.py FIRST RUN OUT. The wheel uses only its own libraries, and shares a process with other netCDFs.

FIRST, "manychain" or "others", says whose netCDF and HDF5 are loaded first.
"""

import re
import sys
from pathlib import Path

import numpy as np

import manychain

# What every Linux has, by the manylinux standard.
STANDARD = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|util|resolv|mvec|gcc_s|stdc\+\+|z)\.so")


def libraries() -> set[Path]:
    return {Path(path) for path in re.findall(r"/\S+\.so\S*", Path("/proc/self/maps").read_text())}


def use_others(path: Path) -> np.ndarray:
    import h5py
    import netCDF4

    with h5py.File(path) as by_h5py, netCDF4.Dataset(path) as by_netcdf:
        assert np.array_equal(by_h5py["posterior/mu"], by_netcdf["posterior/mu"][:])
        return np.array(by_h5py["posterior/mu"])


first, run, out = sys.argv[1:]
if first == "others":
    use_others(Path(run, "draws.nc"))
before = libraries()
manychain.load(run).save(out)
ours = libraries() - before
assert any("netcdf" in path.name and path.parent.name == "manychain.libs" for path in ours), ours
foreign = {path for path in ours if not path.is_relative_to(sys.prefix) and not STANDARD.match(path.name)}
assert not foreign, foreign

fit = manychain.load(out)
assert np.array_equal(use_others(Path(out, "draws.nc")), fit.draws["mu"])
assert np.array_equal(fit.to_arviz().posterior["mu"], fit.draws["mu"])
fit.save(out, force=True)
