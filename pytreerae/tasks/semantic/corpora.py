"""The sentences that a semantic model learns from, and what it may keep of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import offsets_of
from pytreerae.models.meaning.train import PairTable
from pytreerae.text.corpus import Columns
from pytreerae.text.redaction import lines_with_each_word, redacted
from pytreerae.text.sentences import Parse, Sentences
from pytreerae.training.distributed.shared_trees import SharedTrees


@dataclass(frozen=True, kw_only=True)
class Corpora:
    """The ranks share the text, on disk. Every rank holds all the rest."""

    text: SharedTrees
    tables: Sequence[PairTable]
    dialogue: Sequence[Columns] = ()  # prompts and their responses, or nothing
    dev: Columns | None = None

    def respelled(self, spelling_of: Callable[[str], str], parse: Parse | None) -> Corpora:
        """With each sentence as `Sentences.respelled` gives it."""

        def respell(trees: Columns) -> Columns:
            passages = Sentences(trees=trees, parse=parse).respelled(spelling_of)
            if len(passages.counts) == len(passages.trees.lengths):
                return passages.trees
            return passages.trees.take(offsets_of(passages.counts)[:-1])

        return Corpora(
            text=self.text.mapped(respell),
            tables=[
                PairTable(respell(table.first), respell(table.second), table.is_like)
                for table in self.tables
            ],
            dialogue=[respell(side) for side in self.dialogue],
            dev=self.dev and respell(self.dev),
        )


@dataclass(frozen=True)
class Redactor:
    """Hides long numbers, addresses, and the words that only one line of the training text has."""

    allowed: set[str] | None  # None if the user turned redaction off

    @staticmethod
    def of(sentences: SharedTrees, known: set[str] | None, is_on: bool) -> Redactor:
        """`known` has the common words of a model that is adapted, which are no secrets."""
        if not is_on:
            return Redactor(None)
        firsts, _ = sentences.first_of_each_kind()
        line_counts = sentences.selected(np.sort(firsts)).total(lines_with_each_word)
        of_several_lines = {word for word, lines in line_counts.items() if lines > 1}
        return Redactor(of_several_lines.union(known or ()))

    def __call__(self, trees: Columns) -> Columns:
        """With `<unk>` for each hidden word."""
        return trees if self.allowed is None else redacted(trees, self.allowed)

    def keeping_rare_words(self, trees: Columns) -> Columns:
        """With only the long numbers and addresses hidden."""
        return trees if self.allowed is None else redacted(trees)
