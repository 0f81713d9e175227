"""The door to paraphrasing, by either method."""

from __future__ import annotations

import dataclasses
import itertools
from typing import NamedTuple

from pytreerae.arrays import in_lists
from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.translation.model import Model
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.tasks.paraphrase.check import Checker, Parse
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.lines import Line, parse_again
from pytreerae.tasks.paraphrase.random_tree import paraphrase_by_random_tree
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.tasks.paraphrase.search import search
from pytreerae.text.corpus import Corpus, columns_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import Tree

_LONGEST_SOURCE = 200
_PART_LINES = 256


class Options(NamedTuple):
    method: str | None
    fallback: str
    rescorer: Model | None
    seed: int
    parse: Parse | None


@dataclasses.dataclass
class Paraphraser:
    """A semantic model has the `meaning`, and any other the `coder` and the `bank`."""

    known: Knowledge
    meaning: MeaningNetwork | None = None
    coder: Coder | None = None
    bank: TreeBank | None = None

    def paraphrase(self, trees: Corpus, request: Request, options: Options) -> list[list[Decoded]]:
        method = options.method or (
            "random-tree" if self.bank and not self.known.fluency else "best"
        )
        check_choice("method", method, ("best", "random-tree"))
        check_choice("fallback", options.fallback, ("empty", "copy"))
        if request.count < 1 or options.seed < 0:
            given = f"{request.count} and {options.seed}"
            raise UsageError(f"n must be at least 1 and seed at least 0, not {given}")
        if self.meaning:
            self.meaning.check_relations(columns_of(trees))
        sources = self.coder.prepared(trees) if self.coder else columns_of(trees)
        if method == "best":
            parts = (self._best(part, request, options) for part in in_lists(trees, _PART_LINES))
            results = list(itertools.chain(*parts))
        elif request.shapes_search or options.rescorer:
            raise UsageError("of the options, random-tree takes only max_words, fallback and seed")
        elif self.coder is None or self.bank is None:
            raise UsageError(
                f"random-tree needs a model trained with {argument('preset', 'paper')}"
            )
        else:
            draws = request.count, options.seed, request.most_words
            results = paraphrase_by_random_tree(self.coder, self.bank, sources, *draws)
        if options.fallback == "empty":
            return results
        pairs = zip(results, trees, strict=True)
        return [found or ([Paraphrase(tree, 0.0, {}, ())] if tree else []) for found, tree in pairs]

    def _best(self, trees: list[Tree], request: Request, options: Options) -> list[list[Decoded]]:
        known = dataclasses.replace(self.known, rescorer=options.rescorer or self.known.rescorer)
        lines = {
            n: Line(t, known.habits) for n, t in enumerate(trees) if 0 < len(t) <= _LONGEST_SOURCE
        }
        if options.parse:
            parse_again(list(lines.values()), options.parse)
        sentences = [
            Sentence(tree, known.language, known.habits, request.kept, line.capitals.mark_names)
            for line in lines.values()
            for tree in line.sentences
        ]
        checker = Checker(self.meaning, options.parse) if self.meaning else None
        found = iter(search(sentences, known, request, checker))
        results: list[list[Decoded]] = [[] for _ in trees]
        for n, line in lines.items():
            joined = line.joined([next(found) for _ in line.sentences])
            results[n] += (text for text in joined if len(text.tree) <= request.most_words)
        return results
