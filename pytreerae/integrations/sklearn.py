"""Sentence vectors for a scikit-learn Pipeline."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.api.encoder import SentenceEncoder
from pytreerae.api.loading import load_encoder
from pytreerae.api.pretrained import PretrainedEncoder
from pytreerae.api.saved import file_of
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
    """A scikit-learn transformer from texts to vectors whose cosine follows their meaning.

    After `set_output(transform="pandas")` it gives a DataFrame with the index of its input.

    Args:
        model: A `SentenceEncoder`, a `TreeRAE` or a `PretrainedEncoder`, or what `load` opens one
            from. With None, `fit` trains a `SentenceEncoder` by the next three arguments, which
            serve nothing else.
        vectors: The pretrained word vectors to train from, or their path.
        composition: How word vectors make one, as in `SentenceEncoder.train`.
        extras: Whether a vector of the words' spelling joins that of their meaning.
        threads: How many threads to use. By default, all that are available.

    Attributes:
        encoder_: The `SentenceEncoder` that `fit` opened or trained.

    Raises:
        Error: If scikit-learn is not installed.
    """

    def __init__(
        self,
        model: SentenceEncoder | TreeRAE | PretrainedEncoder | PathLike | None = None,
        *,
        vectors: Vectors = None,
        composition: str = "sum",
        extras: bool = True,
        threads: int | None = None,
    ) -> None:
        if not _BASES:
            raise Error(MISSING)
        self.model = model
        self.vectors = vectors
        self.composition = composition
        self.extras = extras
        self.threads = threads

    def fit(self, X: Iterable[Text], y: Any = None) -> SentenceVectorizer:
        """Opens `model`, or if there is none, trains an encoder on the texts.

        Args:
            X: Strings or trees, or a table with one column of them.
            y: Ignored.

        Returns:
            This vectorizer.

        Raises:
            TypeError: If `model` is neither an encoder, an autoencoder nor a path.
            InputError: If a model or word vectors cannot be read.
            UsageError: If the texts or the settings cannot be trained on.
        """
        if self.model is None:
            self.encoder_ = SentenceEncoder.train(
                _texts_of(X),
                vectors=self.vectors,
                composition=self.composition,
                extras=self.extras,
                threads=self.threads,
            )
        elif isinstance(self.model, (str, os.PathLike)):
            self.encoder_ = load_encoder(self.model)
        elif isinstance(self.model, TreeRAE):
            self.encoder_ = SentenceEncoder.from_autoencoder(self.model)
        elif isinstance(self.model, PretrainedEncoder):
            self.encoder_ = SentenceEncoder(file_of(self.model))
        elif isinstance(self.model, SentenceEncoder):
            self.encoder_ = self.model
        else:
            given = type(self.model).__name__
            raise TypeError(f"model must be a SentenceEncoder, a TreeRAE or a path, not {given}")
        return self

    def fit_transform(self, X: Iterable[Text], y: Any = None) -> Floats:
        """Does `fit` and then `transform`, reading the texts only once.

        Args:
            X: Strings or trees, or a table with one column of them. A generator will do.
            y: Ignored.

        Returns:
            What `transform` does.

        Raises:
            TypeError, InputError, UsageError: As `fit` and `transform` do.
        """
        texts = _texts_of(X)
        self.fit(texts, y)
        # `set_output` wraps `transform`, which would give this list a new index in place of X's.
        return self.encoder_.encode(texts, threads=self.threads)

    def transform(self, X: Iterable[Text]) -> Floats:
        """Gives each text its vector.

        Args:
            X: Strings or trees, or a table with one column of them.

        Returns:
            A float32 row of unit length for each text, and zeros for a blank one.

        Raises:
            sklearn.exceptions.NotFittedError: If `fit` has not been called.
            TypeError: If `X` is a single text, or holds what is no text.
            UsageError: If `X` is a table of several columns.
        """
        check_is_fitted(self)
        return self.encoder_.encode(_texts_of(X), threads=self.threads)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names the columns of the vectors.

        Args:
            input_features: Ignored.

        Returns:
            An array of the strings "sentence0", "sentence1" and so on.

        Raises:
            sklearn.exceptions.NotFittedError: If `fit` has not been called.
        """
        check_is_fitted(self)
        return np.array([f"sentence{index}" for index in range(self.encoder_.size)], object)


def _texts_of(X: Iterable[Text]) -> list[Text]:
    """A wider table is refused even with a `text` column: a pipeline would lose its others."""
    return listed(X, column=None)
