"""The public class of sentence similarity."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae.api.saved import file_of, parser_in, running
from pytreerae.api.text_encoder import TextEncoder
from pytreerae.api.tree_rae import TreeRAE, engine_of
from pytreerae.arrays import Floats
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.bert.config import KIND as PRETRAINED_KIND
from pytreerae.models.meaning import network as meaning
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.autoencoder.engine import AutoencoderEngine
from pytreerae.tasks.search.compared import are_vectors
from pytreerae.tasks.search.config import EncoderConfig
from pytreerae.tasks.search.encode_options import Encoded, EncodeOptions
from pytreerae.tasks.search.encoder import (
    WordEncoder,
    nearest_texts,
    summing_encoder,
    train_encoder,
)
from pytreerae.tasks.search.pretrained_space import PretrainedMeanings
from pytreerae.tasks.semantic.similarity import TextMeanings
from pytreerae.text.words import Text, listed
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.run import RunOptions


class SentenceEncoder(TextEncoder):
    """Gives words and sentences vectors whose cosine follows their meaning. It needs no parser,
    unless it comes from a semantic model, whose parser it then carries."""

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model: PretrainedMeanings | TextMeanings | WordEncoder
        if _file.kind == PRETRAINED_KIND:
            self._model = PretrainedMeanings(_file)
        elif meaning.KIND in _file.settings:
            self._model = TextMeanings(_file, self._parser)
        else:
            self._model = WordEncoder(_file)

    @classmethod
    def train(
        cls, texts: Iterable[Text], *, vectors: Vectors = None, **options: Any
    ) -> SentenceEncoder:
        """Counts the words of some texts, and trains the `composition` if it is a learned one.

        Args:
            texts: Strings or trees.
            vectors: Word vectors to start from, or their file.
            **options: The settings that `pytreerae settings similarity` lists, and the options of
                a run, as for `TreeRAE.train`.

        Returns:
            The encoder.

        Raises:
            UsageError: A setting is unknown or out of range, or the texts have no words.
        """
        run_options, settings = RunOptions.split(options)
        with run_options.start() as run:
            config = EncoderConfig.of(resumed_settings(EncoderConfig, settings, run))
            return cls(train_encoder(run.group.interleave(listed(texts)), vectors, config, run))

    @classmethod
    def from_autoencoder(cls, model: TreeRAE) -> SentenceEncoder:
        """Takes from a `TreeRAE` what measures meaning best.

        Args:
            model: A model of any preset.

        Returns:
            A semantic model's meaning part; or for another, the sum of its word vectors.
        """
        if not isinstance(model, TreeRAE):
            raise TypeError(f"expected a TreeRAE, not {type(model).__name__}")
        engine = engine_of(model)
        with running(model, threads=None):
            if isinstance(engine, AutoencoderEngine):
                return cls(summing_encoder(engine.vocabulary, engine.word_vectors))
            return cls(TextMeanings.file_from(file_of(model), parser_in(model)))

    @property
    def size(self) -> int:
        """The length of a vector."""
        return self._model.size

    def encode(
        self, texts: Text | Iterable[Text], *, threads: int | None = None, **options: Any
    ) -> Encoded:
        """Gives each text its vector.

        Args:
            texts: Strings or trees, or one.
            threads: How many to use; by default, every core.
            **options: The keywords of `TreeRAE.encode`, from `batch_size` on.

        Returns:
            A float32 row of unit length for each text, and zeros for a blank one. For a lone
            text, its vector.
        """

        def encode_batch(batch: Iterable[Any], _: int) -> Floats:
            return self._model.encode(listed(batch))

        with running(self, threads=threads):
            return EncodeOptions(**options).encode(texts, encode_batch)

    def similarity(self, a: Any, b: Any, *, threads: int | None = None) -> list[float] | Any:
        """Compares texts in pairs. Given vectors, it does as `TreeRAE.similarity` does.

        Args:
            a: The first text of each pair.
            b: The second.
            threads: How many to use; by default, every core.

        Returns:
            The cosine of each pair of texts.

        Raises:
            UsageError: The two sides differ in length.
        """
        if are_vectors(a) or are_vectors(b):
            return super().similarity(a, b)
        first = self.encode(listed(a), threads=threads)
        second = self.encode(listed(b), threads=threads)
        if len(first) != len(second):
            raise UsageError(
                f"there are {len(first):,} texts on one side, and {len(second):,} on the other"
            )
        return list(np.clip(np.einsum("ij,ij->i", first, second), -1, 1).tolist())

    def nearest(
        self,
        queries: Iterable[Text],
        corpus: Iterable[Text],
        k: int = 5,
        *,
        threads: int | None = None,
    ) -> list[list[tuple[int, float, Text]]]:
        """Finds the nearest texts of a corpus, which is read once, a part at a time.

        Args:
            queries: The texts to look for. A blank one is near nothing.
            corpus: The texts to look among.
            k: The most hits for a query.
            threads: How many to use; by default, every core.

        Returns:
            For each query, its hits, best first, as index, cosine and text.

        Raises:
            UsageError: `k` is below 1.
        """
        with running(self, threads=threads):
            wanted = self._model.encode(listed(queries))
            return nearest_texts(self._model.encode, wanted, corpus, k)

    def __repr__(self) -> str:
        return f"<SentenceEncoder with {self.size:,} numbers a sentence>"

    def _vector_size(self) -> int:
        return self.size

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"size": self.size}, dataclasses.asdict(self._model.config)
