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


def fit_regression(features: Any, labels: Longs, strength: float) -> Floats:
    """A row of weights for each feature and then the bias, with a column for each label.

    `features` may be sparse. A higher `strength` fits them more closely.
    """
    if not has_sklearn():
        raise Error(MISSING)
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = LogisticRegression(C=strength, max_iter=300).fit(features, labels)
    weights: Array = np.vstack([model.coef_.T, model.intercept_])
    return np.asarray(
        np.hstack([-weights, weights]) / 2 if weights.shape[1] == 1 else weights, np.float32
    )
