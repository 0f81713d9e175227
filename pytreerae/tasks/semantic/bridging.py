"""A bridge at work: between a semantic model's meanings and the vectors of another space."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats, Longs, directions, nonzero_rows
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.bridge.network import BridgeNetwork, train_bridge
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Store, Stored
from pytreerae.tasks.semantic.corpora import Redactor
from pytreerae.tasks.semantic.engine import SemanticEngine
from pytreerae.text.corpus import Columns
from pytreerae.text.decoded import Decoded
from pytreerae.text.sentences import Sentences
from pytreerae.training.distributed.shard import whole
from pytreerae.training.run import Run

OutsideEncoder = Callable[[list[str]], ArrayLike]


class BridgeEngine:
    """The caller sets the threads."""

    def __init__(self, file: ModelFile, engine: SemanticEngine) -> None:
        self._engine = engine
        self.network = BridgeNetwork.from_file(file, engine.widths["meaning"])

    def open_store(self, outside: Stored) -> Store:
        """Stored vectors of the other space."""
        return Store(outside, [self.network.outside_size])

    def search(self, queries: Sentences, store: Store, k: int) -> list[Hits]:
        """The `k` outside vectors that fit each query best."""
        points = self.network.queries(self._engine.meanings(queries))
        return store.nearest(points, k, keys_of=self.network.keys)

    def write(
        self, outside: ArrayLike, n: int, encoder: OutsideEncoder | None
    ) -> list[list[Decoded]]:
        """Up to `n` sentences for each outside vector. An `encoder` ranks the candidates."""
        goals = self._checked(outside)
        if encoder is None:
            return self._engine.write_across(self.network, goals, n)

        def by_encoder(rows: Array, texts: list[str], _: Floats) -> Array:
            encoded = self._checked(encoder(texts))
            if len(encoded) != len(texts):
                counts = f"{len(encoded):,} vectors for {len(texts):,} texts"
                raise UsageError(f"the encoder gave {counts}")
            return np.asarray(np.einsum("ij,ij->i", directions(encoded), directions(goals[rows])))

        return self._engine.write_across(self.network, goals, n, by_encoder)

    def _checked(self, outside: ArrayLike) -> Array:
        return finite_rows(checked_rows(outside, [self.network.outside_size]))


def learn_bridge(
    engine: SemanticEngine,
    batches: Iterable[Sentences],
    *,
    outside: Store,
    rows: Iterable[int] | None,
    config: BridgeConfig,
    run: Run,
) -> ModelFile:
    """The file of a bridge, without its model. The sentences and `rows` are this rank's shard."""

    def gathered(parts: list[Floats]) -> Floats:
        rows = run.group.interleave([meaning for part in parts for meaning in part])
        return np.array(rows, np.float32).reshape(-1, engine.widths["meaning"])

    tree_parts = []
    meaning_parts = []
    for batch in batches:
        tree_parts.append(batch.trees.single_spaced())
        meaning_parts.append(engine.meanings(batch))
    meanings = gathered(meaning_parts)
    all_rows = range(outside.count) if rows is None else run.group.interleave(list(rows))
    partners = _checked_partners(all_rows, sentences=len(meanings), vectors=outside.count)
    vectors = outside.whole()
    if np.count_nonzero(nonzero_rows(meanings) & nonzero_rows(vectors)[partners]) < 2:
        raise UsageError("a bridge needs two or more sentences, each with a vector")

    shard = Columns.concatenate(tree_parts)
    redactor = Redactor.of(whole(shard, run.group), known=None, is_on=config.redact)
    network, history = train_bridge(
        meanings=meanings,
        outside=vectors,
        rows=partners,
        config=config,
        run=run,
        redacted_meanings=gathered([engine.meaning.encode(redactor(shard))]),
    )
    file = network.to_file()
    file.settings["training"] = {"history": history, "sentences": len(meanings)}
    return file


def _checked_partners(rows: Iterable[int], sentences: int, vectors: int) -> Longs:
    """For each sentence, the row of its outside vector."""
    numbers = np.array(list(rows))
    if numbers.shape != (sentences,):
        counts = f"{sentences:,} sentences but {len(numbers):,} rows"
        raise UsageError(f"there are {counts} to go with them")
    if sentences and (
        numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= vectors
    ):
        raise UsageError(f"rows must be whole numbers from 0 to {vectors - 1:,}")
    return numbers.astype(np.int64)
