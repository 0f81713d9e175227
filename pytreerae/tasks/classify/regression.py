"""Logistic regression: fitted by scikit-learn, and kept as plain weights."""

from __future__ import annotations

import importlib.util
import warnings
from typing import Any

import numpy as np

from pytreerae.arrays import Array, Floats, Longs
from pytreerae.errors import Error

MISSING = "scikit-learn is not installed; it comes with the extra, pytreerae[sklearn]"


def has_sklearn() -> bool:
    return importlib.util.find_spec("sklearn") is not None


def unfitted_regression(strength: float, steps: int = 300) -> Any:
    """A higher `strength` fits more closely. scikit-learn 1.10 replaced it by its inverse."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(solver="lbfgs", max_iter=steps)
    penalty = {"alpha": 1 / strength} if "alpha" in model.get_params() else {"C": strength}
    return model.set_params(**penalty)


def fit_regression(features: Any, labels: Longs, strength: float) -> Floats:
    """A row of weights for each feature and then the bias, with a column for each label.

    `features` may be sparse.
    """
    if not has_sklearn():
        raise Error(MISSING)
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = unfitted_regression(strength).fit(features, labels)
    weights: Array = np.vstack([model.coef_.T, model.intercept_])
    return np.asarray(
        np.hstack([-weights, weights]) / 2 if weights.shape[1] == 1 else weights, np.float32
    )
