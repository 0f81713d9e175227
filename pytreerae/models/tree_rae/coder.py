"""From trees to vectors and back, a bounded batch at a time."""

from __future__ import annotations

import threading
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats
from pytreerae.errors import UsageError, argument
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.batches import Batches
from pytreerae.models.tree_rae.decoder import Decoder
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.reading import NEARLY_EXACT, Reading
from pytreerae.models.tree_rae.scaling import at_any_scale
from pytreerae.models.tree_rae.writing import write
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns, columns_of, corpus_of
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.decoded import Decoded
from pytreerae.text.names import join_names
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import UNKNOWN_ID

_GROWN_SENTENCES = 384
_UNKNOWN_WORDS = CountedWarning(
    "{count} of {total} words are unknown to the model, which encodes them all as <unk>; "
    "among them {examples}"
)
_INEXACT = CountedWarning(
    "{count} of {total} vectors did not decode exactly; they may be another model's, altered, "
    "given the wrong trees, or of sentences too long for this model",
    tolerated=0.2,
)


def prepared(trees: Iterable[Tree], names_joined: bool) -> Columns:
    return join_names(columns_of(trees)) if names_joined else columns_of(trees)


def _within_tanh(rows: Array) -> Floats:
    """Every encoding comes out of tanh."""
    return np.asarray(np.clip(rows, -1.0, 1.0), np.float32)


class Coder:
    """An empty tree encodes to zeros, and zeros or an empty tree decode to no reading."""

    def __init__(self, network: TreeNetwork) -> None:
        self.network, self.schema, self.config = network, network.schema, network.config
        self._per_thread = threading.local()

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.network)

    def prepared(self, trees: Iterable[Tree]) -> Columns:
        """As this model reads them."""
        columns = prepared(trees, self.config.join_names)
        self.schema.slots.check_relations(columns)
        return columns

    def checked(self, vectors: ArrayLike) -> Array:
        """As a matrix of finite numbers."""
        return finite_rows(checked_rows(vectors, [self.config.hidden]))

    def encode(self, columns: Columns, warn_of_unknown: bool = False) -> Floats:
        # Fresh pages would take a short call longer than its arithmetic.
        work = vars(self._per_thread).setdefault("work", Workspace())
        vectors = np.zeros((len(columns.lengths), self.config.hidden), np.float32)
        for batch in Batches(self.schema, columns).scan(work):
            _, z = self.network.encode_words(work, batch.trees, batch.words, batch.marks)
            vectors[batch.sentences] = z.unpadded
            if warn_of_unknown:
                lost = batch.nodes.positions[batch.words == UNKNOWN_ID]
                _UNKNOWN_WORDS.note(len(lost), len(batch.words), columns.forms[lost])
        return vectors

    def decode(
        self, vectors: Floats, shapes: Columns, refine: bool = True, any_scale: bool = False
    ) -> list[Reading | None]:
        """Decodes each vector through its tree, whose words are never read."""
        if len(shapes.lengths) != len(vectors):
            raise UsageError(
                f"there are {len(vectors):,} vectors but {len(shapes.lengths):,} trees"
            )
        readings, work = dict[int, Reading](), Workspace()
        for batch in Batches(self.schema, shapes.without_words()).scan(work, vectors.any(axis=1)):
            rows = vectors[batch.sentences]
            if refine and self.config.refine_steps:
                found = self.decoder.refined(rows, batch, any_scale)
            else:
                found = self.decoder.unrefined(rows, batch, work)
            readings.update(zip(batch.sentences.tolist(), found, strict=True))
        return list(map(readings.get, range(len(vectors))))

    def grow(self, vectors: Floats) -> list[Decoded]:
        """Decodes each vector alone, growing its tree from the root."""
        return [write(self.schema, found) for found in self._grown(vectors, any_scale=False)]

    def sentences(
        self, vectors: Floats, shapes: Columns, copy: bool = False, refine: bool = True
    ) -> list[Decoded]:
        """With `copy`, names, numbers, dates and unknown words are carried over from the trees."""
        pairs = zip(self.decode(vectors, shapes, refine), corpus_of(shapes), strict=True)
        return [write(self.schema, found, tree, tree if copy else None) for found, tree in pairs]

    def recover(self, vectors: Array, shapes: Columns | None) -> list[Decoded]:
        """Decodes vectors from outside, which may have been scaled, through trees or alone."""
        if shapes is None:
            return [write(self.schema, found) for found in at_any_scale(vectors, self._grown)]
        if not self.config.refine_steps:
            return self.sentences(_within_tanh(vectors), shapes)
        readings = at_any_scale(vectors, lambda rows, free: self.decode(rows, shapes, True, free))
        pairs = zip(readings, corpus_of(shapes), strict=True)
        return [write(self.schema, found, tree) for found, tree in pairs]

    def check_exact(self, sentences: list[Decoded]) -> list[Decoded]:
        """Gives them back. Only a model that refines is expected to be exact."""
        if self.config.refine_steps:
            inexact = sum(sentence.distance > NEARLY_EXACT for sentence in sentences)
            _INEXACT.note(inexact, sum(map(bool, sentences)))
        return sentences

    def arc(self, ends: list[Tree | ArrayLike], steps: int) -> Floats:
        """A straight line would pass through shorter vectors, in which every word is half gone."""
        a, b = (
            self.encode(self.prepared([end]))
            if isinstance(end, Tree)
            else _within_tanh(self.checked(end))
            for end in ends
        )
        if len(a) != 1 or len(b) != 1:
            raise UsageError("each end must be one tree or one vector")
        path = np.linspace(a[0], b[0], steps)
        lengths = np.linalg.norm(path, axis=1, keepdims=True)
        path *= np.linspace(lengths[0], lengths[-1], steps) / np.where(lengths > 0, lengths, 1)
        return _within_tanh(path)

    def _grown(self, vectors: Floats, any_scale: bool) -> list[Reading | None]:
        if not (self.config.marks and self.config.refine_steps):
            raise UsageError(
                f"this model decodes only through given trees ({argument('trees')}); "
                "one trained with the default preset needs none"
            )
        readings, chosen = dict[int, Reading](), np.flatnonzero(vectors.any(axis=1)).tolist()
        for start in range(0, len(chosen), _GROWN_SENTENCES):
            rows = chosen[start : start + _GROWN_SENTENCES]
            found = self.decoder.refined(vectors[rows], None, any_scale)
            readings.update(zip(rows, found, strict=True))
        return list(map(readings.get, range(len(vectors))))
