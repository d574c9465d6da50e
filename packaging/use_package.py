"""Usage: use_package.py DATA RUN OUT. With only its dependencies, the installed package fits, loads and saves."""

import pickle
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

import manychain

data, run, out = sys.argv[1:]
assert Path(manychain.__file__).is_relative_to(sys.prefix)
assert Path(manychain.__file__).with_name("py.typed").exists()
assert version("manychain") == manychain.__version__
fit = pickle.loads(pickle.dumps(manychain.fit(np.loadtxt(data, skiprows=2), k=2, seed=5)))
assert fit.summary().equals(manychain.load(run).summary())
assert fit.predict([60, 70]).membership.shape == (2, 2)
fit.save(out, csv_draws=True)
