"""Sentence vectors for a scikit-learn Pipeline."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.api.encoder import SentenceEncoder
from pytreerae.api.loading import load_encoder
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Array, Floats
from pytreerae.errors import Error
from pytreerae.formats.source import PathLike
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.classify.regression import MISSING
from pytreerae.text.words import Text, listed

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_is_fitted

    _BASES: tuple[type, ...] = (TransformerMixin, BaseEstimator)
except ImportError:
    _BASES = ()  # so that `from pytreerae import *` works without the extra


class SentenceVectorizer(*_BASES):  # type: ignore[misc]
    """A transformer from texts to vectors. It uses `model`, which is a `SentenceEncoder`, a
    `TreeRAE` or the path of either; or else `fit` trains one with the other arguments."""

    def __init__(
        self,
        model: SentenceEncoder | TreeRAE | PathLike | None = None,
        *,
        vectors: Vectors = None,
        composition: str = "sum",
        extras: bool = True,
        threads: int | None = None,
    ) -> None:
        if not _BASES:
            raise Error(MISSING)
        self.model, self.vectors, self.threads = model, vectors, threads
        self.composition, self.extras = composition, extras

    def fit(self, X: Iterable[Text], y: Any = None) -> SentenceVectorizer:
        if self.model is None:
            settings: dict[str, Any] = {
                "composition": self.composition,
                "extras": self.extras,
                "threads": self.threads,
            }
            self.encoder_ = SentenceEncoder.train(X, vectors=self.vectors, **settings)
        elif isinstance(self.model, (str, os.PathLike)):
            self.encoder_ = load_encoder(self.model)
        elif isinstance(self.model, TreeRAE):
            self.encoder_ = SentenceEncoder.from_autoencoder(self.model)
        elif isinstance(self.model, SentenceEncoder):
            self.encoder_ = self.model
        else:
            given = type(self.model).__name__
            raise TypeError(f"model must be a SentenceEncoder, a TreeRAE or a path, not {given}")
        return self

    def fit_transform(self, X: Iterable[Text], y: Any = None) -> Floats:
        texts = listed(X)  # a generator can be read only once
        return self.fit(texts, y).transform(texts)

    def transform(self, X: Iterable[Text]) -> Floats:
        check_is_fitted(self)
        return self.encoder_.encode(X, threads=self.threads)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"sentence{index}" for index in range(self.encoder_.size)], object)
