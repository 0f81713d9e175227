"""A bridge at work: between a semantic model's meanings and the vectors of another space."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats, Longs, directions, in_lists, nonzero_rows, row_dots
from pytreerae.errors import UsageError, argument
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.lazy import cached_property
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.bridge.network import BridgeNetwork, train_bridge
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.models.reading.dense import DenseReader
from pytreerae.tasks.search.nearest import Hits
from pytreerae.tasks.search.stored import Store, Stored
from pytreerae.tasks.semantic.corpora import Redactor
from pytreerae.tasks.semantic.decoding import check_count
from pytreerae.tasks.semantic.engine import SemanticEngine
from pytreerae.tasks.semantic.outside import (
    EncoderSource,
    NamedEncoder,
    OutsideEncoder,
    StoredSource,
)
from pytreerae.tasks.semantic.writing.readers import READER, learn_reader
from pytreerae.tasks.semantic.writing.writer import OutsideSpace, SearchingWriter
from pytreerae.text.corpus import Columns
from pytreerae.text.decoded import Decoded
from pytreerae.text.sentences import Sentences
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.run import Run

_ENCODED_TEXTS = 4096  # at a time


class BridgeEngine:
    """The caller sets the threads."""

    def __init__(self, file: ModelFile, engine: SemanticEngine) -> None:
        self._file = file
        self._engine = engine
        self._named_encoder = NamedEncoder.stored_in(file)
        self.network = BridgeNetwork.from_file(file, engine.widths["meaning"])

    def open_store(self, outside: Stored) -> Store:
        """Stored vectors of the other space."""
        return Store(outside, [self.network.outside_size])

    def search(self, queries: Sentences, store: Store, k: int) -> list[Hits]:
        """The `k` outside vectors that fit each query best."""
        points = self.network.queries(self._engine.meanings(queries))
        return store.nearest(points, k, keys_of=self.network.keys)

    def write(
        self, outside: ArrayLike, n: int, encoder: OutsideEncoder | None, rounds: int | None
    ) -> list[list[Decoded]]:
        """Up to `n` sentences for each outside vector. An `encoder` checks the candidates."""
        goals = self._checked(outside)
        engine = self._engine.with_rounds(rounds)
        encoder = encoder or self._recorded_encoder
        if encoder is None:
            if rounds is not None:
                raise UsageError(f"{argument('rounds')} needs a bridge with an encoder")
            return engine.write_across(self.network, goals, n)

        def encode(texts: list[str]) -> Floats:
            encoded = self._checked(encoder(texts))
            if len(encoded) != len(texts):
                counts = f"{len(encoded):,} vectors for {len(texts):,} texts"
                raise UsageError(f"the encoder gave {counts}")
            return directions(encoded)

        if isinstance(engine.writer, SearchingWriter) and self._reader:
            check_count(n)
            space = OutsideSpace(encode, self._reader, self.network.outside_centre)
            meanings = self.network.meanings(goals)
            return engine.writer.write_outside(directions(goals), meanings, space, n)

        def by_encoder(rows: Array, texts: list[str], _: Floats) -> Array:
            return row_dots(encode(texts), directions(goals[rows]))

        return engine.write_across(self.network, goals, n, by_encoder)

    def describe(self) -> dict[str, Any]:
        """Facts about the bridge."""
        facts: dict[str, Any] = {"size": self.network.outside_size}
        if self._named_encoder:
            facts["encoder"] = self._named_encoder.name
        return facts

    @cached_property
    def _recorded_encoder(self) -> OutsideEncoder | None:
        return self._named_encoder.open() if self._named_encoder else None

    @cached_property
    def _reader(self) -> DenseReader | None:
        file = self._file.part(READER)
        writer = self._engine.writer
        if file is None or not isinstance(writer, SearchingWriter):
            return None
        return writer.readers.open_dense(file, self.network.outside_size)

    def _checked(self, outside: ArrayLike) -> Array:
        return finite_rows(checked_rows(outside, [self.network.outside_size]))


def learn_bridge(
    engine: SemanticEngine,
    batches: Iterable[Sentences],
    *,
    source: StoredSource | EncoderSource,
    config: BridgeConfig,
    run: Run,
) -> ModelFile:
    """The file of a bridge, without its model. The sentences and any rows are this rank's shard."""

    def gathered(parts: list[Floats], width: int) -> Floats:
        rows = run.group.interleave([row for part in parts for row in part])
        return np.array(rows, np.float32).reshape(-1, width)

    meaning_size = engine.widths["meaning"]
    tree_parts = []
    meaning_parts = []
    shard_texts = []
    for batch in batches:
        tree_parts.append(batch.trees.single_spaced())
        meaning_parts.append(engine.meanings(batch))
        shard_texts += batch.texts
    meanings = gathered(meaning_parts, meaning_size)

    if isinstance(source, StoredSource):
        count = source.store.count
        rows = range(count) if source.rows is None else run.group.interleave(list(source.rows))
        partners = _checked_partners(rows, sentences=len(meanings), vectors=count)
        vectors = source.store.whole()
    else:
        run.say(f"Encoding {len(meanings):,} sentences with the other encoder.")
        parts = [source.encode(texts) for texts in in_lists(shard_texts, _ENCODED_TEXTS)]
        vectors = gathered(parts, source.encode.size)
        partners = np.arange(len(vectors))
    if np.count_nonzero(nonzero_rows(meanings) & nonzero_rows(vectors)[partners]) < 2:
        raise UsageError("a bridge needs two or more sentences, each with a vector")

    shard = Columns.concatenate(tree_parts)
    redactor = Redactor.of(SharedTrees(shard, run.group), known=None, is_on=config.redact)
    network, history = train_bridge(
        meanings=meanings,
        outside=vectors,
        rows=partners,
        config=config,
        run=run,
        redacted_meanings=gathered([engine.meaning.encode(redactor(shard))], meaning_size),
    )
    file = network.to_file()
    file.settings["training"] = {"history": history, "sentences": len(meanings)}
    if isinstance(source, EncoderSource) and source.named:
        source.named.put_in(file)
    # With many sentences to a vector, as with captions, there is no one sentence to seek.
    is_one_to_one = len(np.unique(partners)) == len(partners)
    if isinstance(engine.meaning, DistilledNetwork) and is_one_to_one:
        texts = run.group.interleave(shard_texts)
        file.put_part(READER, learn_reader(engine.meaning, texts, vectors[partners]))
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
