"""The public face of sentence similarity."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from pytreerae import _core
from pytreerae.api.saved import Saved
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import Floats, in_lists
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.words import Text, Vectors, listed
from pytreerae.tasks.classify.config import EncoderConfig, make_config
from pytreerae.tasks.search.encoder import Encoder, encoder_file, train_encoder
from pytreerae.threads import use_threads
from pytreerae.training.run import start_run

_PART_FLOATS = 1 << 22


class SentenceEncoder(Saved):
    """Gives words and sentences vectors whose cosine follows their meaning. It needs no parser."""

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model = Encoder(_file)

    @classmethod
    def train(
        cls,
        texts: Iterable[Text],
        *,
        vectors: Vectors = None,
        threads: int | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> SentenceEncoder:
        """Counts the words of the texts, and trains the `composition` if it is a learned one."""
        config = make_config(EncoderConfig, settings)
        with start_run(progress, threads) as run:
            return cls(train_encoder(listed(texts), vectors, config, run))

    @classmethod
    def from_autoencoder(cls, model: TreeRAE) -> SentenceEncoder:
        """The sum of the autoencoder's word vectors, which measures meaning better than its own
        sentence vectors do."""
        table = model._coder.network.values["L"]
        config = EncoderConfig(word_size=table.shape[1])
        return cls(encoder_file(config, model.vocabulary, {"L": table}, {"history": []}))

    @property
    def size(self) -> int:
        """The length of a vector."""
        return self._model.size

    def encode(self, texts: Iterable[Text], *, threads: int | None = None) -> Floats:
        """A float32 row of unit length for each text, and zeros for a blank one."""
        with use_threads(threads):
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
        if k < 1:
            raise UsageError(f"k must be at least 1, not {k}")
        wanted = self.encode(queries, threads=threads)
        best: list[list[tuple[int, float, Text]]] = [[] for _ in wanted]
        if isinstance(corpus, str):
            raise TypeError("expected a sequence of texts as the corpus")
        for part in in_lists(enumerate(corpus), _PART_FLOATS // self.size + 1):
            vectors = self.encode([text for _, text in part], threads=threads)
            rows = np.flatnonzero(vectors.any(axis=1))
            if not len(rows):
                continue
            with use_threads(threads):
                found, cosines = _core.top_k(wanted, vectors[rows], None, min(k, len(rows)))
            for query in np.flatnonzero(wanted.any(axis=1)).tolist():
                pairs = zip(
                    rows[found[query]].tolist(),
                    np.clip(cosines[query], -1, 1).tolist(),
                    strict=True,
                )
                best[query] += [(part[row][0], cosine, part[row][1]) for row, cosine in pairs]
                best[query] = sorted(best[query], key=lambda match: -match[1])[:k]
        return best

    def __repr__(self) -> str:
        return f"<SentenceEncoder with {self.size:,} numbers a sentence>"

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"size": self.size}, dataclasses.asdict(self._model.config)
