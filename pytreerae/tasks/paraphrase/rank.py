"""The scores of drafts. Each is 0 for the source itself."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, offsets_of
from pytreerae.errors import UsageError
from pytreerae.lazy import cached_property
from pytreerae.models.translation.model import Row
from pytreerae.nn.fluency import Fluency
from pytreerae.tasks.paraphrase.difference import edit_distance
from pytreerae.tasks.paraphrase.edits.drafts import Draft
from pytreerae.tasks.paraphrase.edits.outlines import outline_of
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.request import Request
from pytreerae.text.sequences import Sequences
from pytreerae.text.tree import Tree

_MOST_GAIN = 1.0  # in nats: being duller than the source is no merit


class DraftScorer:
    """Scores a batch of drafts. Each group of them begins with its source's unedited draft."""

    def __init__(self, groups: Sequence[Sequence[Draft]], known: Knowledge) -> None:
        self._known, self.drafts = known, [draft for group in groups for draft in group]
        sizes = np.array([len(group) for group in groups], np.int64)
        self.bounds = offsets_of(sizes)
        self._sources = np.repeat(self.bounds[:-1], sizes)
        self._lengths = np.array([len(draft.words) for draft in self.drafts], np.int64)
        ids = known.vocabulary.ids(word for draft in self.drafts for word in draft.words)
        self._words = Sequences(ids, offsets_of(self._lengths))

    def by_request(self, request: Request) -> dict[str, Array]:
        """The scores that only a rescorer, an example or a user's rankers bring, by name."""
        columns = {}
        if self._known.rescorer:
            columns["rescorer"] = self.rescorer()
        if request.like:
            columns["likeness"] = self.likeness(request.like)
        if request.rankers:
            columns["rankers"] = self.rankers(request)
        return columns

    def fluency(self) -> Array:
        if self._known.fluency is None:
            return np.zeros(len(self.drafts))
        classes = Fluency.classes(upos for draft in self.drafts for upos in draft.upos)
        return self._gains(self._known.fluency.totals(self._words, classes))

    def meaning(self) -> Array:
        if self._known.meaning is None:
            return np.zeros(len(self.drafts))
        vectors = self._known.meaning.vectors(self._words)
        return np.asarray(np.einsum("ij,ij->i", vectors, vectors[self._sources]) - 1)

    def rescorer(self) -> Array:
        model, trees = self._known.rescorer, self._trees
        if model is None:
            return np.zeros(len(self.drafts))
        sources, targets = (
            [tree.text if lexicon.preparation.raw else " ".join(tree.words) for tree in trees]
            for lexicon in (model.source, model.target)
        )
        rows = (
            Row(sources[source] if model.config.reads_source else "", target)
            for source, target in zip(self._sources.tolist(), targets, strict=True)
        )
        return self._gains(np.array([score.log_probability for score in model.scores(rows)]))

    def likeness(self, example: Tree) -> Array:
        """How much nearer to the example's outline each draft is than its source; 1 at least, if
        it has that very outline."""
        wanted = outline_of(example)
        distances = np.array([edit_distance(wanted, outline_of(tree)) for tree in self._trees])
        return np.asarray(
            np.maximum(distances[self._sources] - distances, np.where(distances, -np.inf, 1))
        )

    def rankers(self, request: Request) -> Array:
        trees, totals = self._trees, np.zeros(len(self.drafts))
        for start, end in zip(self.bounds[:-1].tolist(), self.bounds[1:].tolist(), strict=True):
            for ranker in request.rankers if end > start + 1 else ():
                source, candidates = self.drafts[start].source.tree, list(trees[start + 1 : end])
                scores = np.asarray(ranker(source, candidates), float)
                if scores.shape != (len(candidates),) or np.isnan(scores).any():
                    raise UsageError("a ranker must give one number for each candidate")
                totals[start + 1 : end] += scores
        return totals

    @cached_property
    def _trees(self) -> list[Tree]:
        return [draft.tree() for draft in self.drafts]

    def _gains(self, totals: Array) -> Array:
        """The signed root of the nats gained over the source, had each draft its length.

        A model that has seen the source's very words loses far more on a sound change than on a
        poor one in new text, and the root evens that out.
        """
        means, sizes = totals / (self._lengths + 1), self._lengths[self._sources] + 1
        gains = np.minimum((means - means[self._sources]) * sizes, _MOST_GAIN)
        return np.asarray(np.sign(gains) * (np.sqrt(1 + np.abs(gains)) - 1))
