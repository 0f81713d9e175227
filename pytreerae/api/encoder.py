"""The public face of sentence similarity."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pytreerae import _core
from pytreerae.api.parser import as_trees, carried_parser, carrying
from pytreerae.api.saved import Saved, running
from pytreerae.api.tree_engine import TreeEngine
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Floats
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.meaning import network as meaning
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.search.config import EncoderConfig
from pytreerae.tasks.search.encoder import (
    KIND,
    Encoder,
    nearest_texts,
    summing_encoder,
    train_encoder,
)
from pytreerae.text.corpus import columns_of
from pytreerae.text.words import Text, listed
from pytreerae.training.run import CHECKPOINT_SECONDS, start_run


class _MeaningEncoder:
    def __init__(self, file: ModelFile) -> None:
        self._network = meaning.MeaningNetwork.get(file.needed_part(meaning.KIND))
        self.config, self._parser = self._network.config, carried_parser(file)
        self.size = self.config.meaning_size

    def encode(self, texts: Sequence[Text]) -> Floats:
        if self._parser is None and any(isinstance(text, str) for text in texts):
            raise UsageError("this model reads only trees; train one with a native parser for text")
        return self._network.encode(columns_of(as_trees(texts, self._parser, _core.thread_count())))


class SentenceEncoder(Saved):
    """Gives words and sentences vectors whose cosine follows their meaning. It needs no parser,
    unless it comes from a semantic model, whose own it then carries."""

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        is_semantic = meaning.KIND in _file.settings
        self._model = _MeaningEncoder(_file) if is_semantic else Encoder(_file)

    @classmethod
    def train(
        cls,
        texts: Iterable[Text],
        *,
        vectors: Vectors = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        comm: Any = None,
        sync_every: int | None = None,
        batch_factor: int | None = None,
        exchange_bits: int | None = None,
        threads: int | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> SentenceEncoder:
        """Counts the words of the texts, and trains the `composition` if it is a learned one."""
        config = EncoderConfig.of(settings)
        with start_run(
            progress,
            threads,
            checkpoint,
            resume,
            checkpoint_seconds,
            comm,
            sync_every,
            batch_factor,
            exchange_bits,
            settings.get("batch_size"),
        ) as run:
            return cls(train_encoder(run.group.interleave(listed(texts)), vectors, config, run))

    @classmethod
    def from_autoencoder(cls, model: TreeRAE) -> SentenceEncoder:
        """A semantic model's meaning part. For another, the sum of its word vectors, which measures
        meaning better than its own sentence vectors do."""
        if not isinstance(model, TreeRAE):
            raise TypeError(f"expected a TreeRAE, not {type(model).__name__}")
        with running(model, threads=None):
            if isinstance(engine := model._engine, TreeEngine):
                return cls(summing_encoder(model.vocabulary, engine.coder.network.values["L"]))
            file = ModelFile(KIND, {"training": {"history": []}})
            file.put_part(meaning.KIND, model._file.needed_part(meaning.KIND))
            return cls(carrying(file, model._parser))

    @property
    def size(self) -> int:
        """The length of a vector."""
        return self._model.size

    def encode(self, texts: Iterable[Text], *, threads: int | None = None) -> Floats:
        """A float32 row of unit length for each text, and zeros for a blank one."""
        with running(self, threads=threads):
            return self._model.encode(listed(texts))

    def similarity(
        self, a: Iterable[Text], b: Iterable[Text], *, threads: int | None = None
    ) -> list[float]:
        """The cosine of each text of `a` with the text of `b` in the same place."""
        first, second = self.encode(a, threads=threads), self.encode(b, threads=threads)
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
        """For each query, the `k` nearest texts of the corpus, as index, cosine and text.

        The corpus is read once, a part at a time. Blank texts are near nothing.
        """
        with running(self, threads=threads):
            return nearest_texts(self._model, self._model.encode(listed(queries)), corpus, k)

    def __repr__(self) -> str:
        return f"<SentenceEncoder with {self.size:,} numbers a sentence>"

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"size": self.size}, dataclasses.asdict(self._model.config)
