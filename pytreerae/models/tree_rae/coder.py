"""Encoding and decoding whole corpora, a bounded batch at a time."""

from __future__ import annotations

import threading
from collections.abc import Iterator

import numpy as np

from pytreerae.arrays import NONE, Floats, Longs, Mask, runs_within
from pytreerae.errors import UsageError, argument
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.batches import Batches, TreeBatch
from pytreerae.models.tree_rae.candidates import Candidates
from pytreerae.models.tree_rae.guess import Guess, Reading
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.refinement import Refinement
from pytreerae.models.tree_rae.word_search import WordSearch
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns

_BATCH_WORDS = 8192
_GROWN_SENTENCES = 384


class Coder:
    """An empty tree encodes to zeros, and zeros or an empty tree decode to None."""

    def __init__(self, network: TreeNetwork) -> None:
        self.network, self.schema, self.config = network, network.schema, network.config
        self._per_thread = threading.local()

    @cached_property
    def _search(self) -> WordSearch:
        return WordSearch(self.network)

    def encode(self, columns: Columns) -> Floats:
        # Fresh pages would take a short call longer than its arithmetic.
        network, work = self.network, vars(self._per_thread).setdefault("work", Workspace())
        vectors = np.zeros((len(columns.lengths), self.config.hidden), np.float32)
        for sentences, batch in self._batches(columns, columns.lengths > 0, work):
            h = network.synthesize_words(batch.forest, batch.words, batch.marks, work)
            vectors[sentences] = h[batch.nodes.roots, : self.config.hidden]
        return vectors

    def decode(self, vectors: Floats, shapes: Columns, refine: bool = True) -> list[Reading | None]:
        """Decodes each vector through its tree, whose words are never read."""
        readings: list[Reading | None] = [None] * len(vectors)
        work, chosen = Workspace(), (shapes.lengths > 0) & vectors.any(axis=1)
        for sentences, batch in self._batches(shapes.without_words(), chosen, work):
            if refine and self.config.refine_steps:
                refinement = Refinement(self.network, self._search, vectors[sentences], grow=False)
                decoded = refinement.run(self._guess_through(batch))
            else:
                decoded = self._decode_once(vectors[sentences], batch, work)
            for sentence, reading in zip(sentences.tolist(), decoded, strict=True):
                readings[sentence] = reading
        return readings

    def grow(self, vectors: Floats) -> list[Reading | None]:
        """Decodes each vector alone, growing its tree from the root."""
        if not (self.config.marks and self.config.refine_steps):
            raise UsageError(
                f"this model decodes only through given trees ({argument('trees')}); "
                "one trained with the default preset needs none"
            )
        readings: list[Reading | None] = [None] * len(vectors)
        chosen = np.flatnonzero(vectors.any(axis=1))
        for start in range(0, len(chosen), _GROWN_SENTENCES):
            sentences = chosen[start : start + _GROWN_SENTENCES]
            nothing = np.full(len(sentences), NONE)
            roots = Guess.blank(self.schema, np.arange(len(sentences)), nothing, nothing)
            decoded = Refinement(self.network, self._search, vectors[sentences], grow=True).run(
                roots
            )
            for sentence, reading in zip(sentences.tolist(), decoded, strict=True):
                readings[sentence] = reading
        return readings

    def _batches(
        self, columns: Columns, chosen: Mask, work: Workspace
    ) -> Iterator[tuple[Longs, TreeBatch]]:
        batches, sentences = Batches(self.schema, columns), np.flatnonzero(chosen)
        for run in runs_within(columns.lengths[sentences], _BATCH_WORDS):
            yield sentences[run], batches.load(sentences[run], work)

    def _guess_through(self, batch: TreeBatch) -> Guess:
        nodes, marks = batch.nodes, self.schema.marks
        sentences = np.repeat(np.arange(len(nodes.roots)), np.diff(nodes.starts))
        guess = Guess.blank(self.schema, sentences, nodes.heads, nodes.slots)
        guess.siblings, guess.sibling_matrices = nodes.siblings, batch.sibling_matrices
        if marks:
            marks.fill_shape(guess.marks, nodes.heads, nodes.slots, nodes.places)
        return guess

    def _decode_once(self, vectors: Floats, batch: TreeBatch, work: Workspace) -> list[Reading]:
        """The decoder's own answer, as in the paper."""
        network, marks, guess = self.network, self.schema.marks, self._guess_through(batch)
        tops = work.padded("tops", vectors)
        y, logits = network.decompose(
            batch.forest, tops, np.arange(len(tops), dtype=np.int32), work
        )
        guess.words = self._search.nearest(y)
        if marks and logits is not None:
            guess.marks[:, marks.surface] = marks.probabilities(logits)[:, marks.surface]
        candidates = Candidates(network, self._search, tops, grown=False)
        candidates.offer(guess)
        return candidates.best()
