"""Bayesian mixture models with thousands of Metropolis chains.

    fit = manychain.fit(y, k=2, priors=["mu ~ normal([120, 190], 10)"], seed=5)
    fit.summary()
    fit.draws["mu"]  # (chain, draw, component)

The functions and their options are the command line's, with underscores for hyphens. Bad input raises `ValueError`,
and a result that cannot be trusted gives a `ConvergenceWarning`.
"""

from manychain._batch import Batch, BatchFit, batch
from manychain._core import back_ends, version
from manychain._diagnose import Diagnosis, diagnose
from manychain._fit import Fit, fit, load, predict
from manychain._predict import Prediction
from manychain._result import ConvergenceWarning, Result
from manychain._studies import Calibration, Landscape, Sensitivity, calibrate, landscape, sensitivity, simulate

__version__ = version()
__all__ = [
    "Batch",
    "BatchFit",
    "Calibration",
    "ConvergenceWarning",
    "Diagnosis",
    "Fit",
    "Landscape",
    "Prediction",
    "Result",
    "Sensitivity",
    "back_ends",
    "batch",
    "calibrate",
    "diagnose",
    "fit",
    "landscape",
    "load",
    "predict",
    "sensitivity",
    "simulate",
]
