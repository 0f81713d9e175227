"""Paraphrasing lines, by the search over edits or by the paper's random trees."""

from __future__ import annotations

import dataclasses
import functools
from typing import NamedTuple

from pytreerae.arrays import in_lists
from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.models.meanings import AnyMeaning
from pytreerae.models.translation.model import Model
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.tasks.paraphrase.check import Checker, Parse
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.judged.judges import Judges
from pytreerae.tasks.paraphrase.judged.search import judged_search
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.lines import Line, parse_again, parse_whole_words
from pytreerae.tasks.paraphrase.random_tree import paraphrase_by_random_tree
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.tasks.paraphrase.search import search
from pytreerae.text.corpus import Columns, Corpus, columns_of, corpus_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import UNKNOWN
from pytreerae.text.withholding import reveals, withheld

_LONGEST_SOURCE = 200  # words; a longer line gets no paraphrase from the search
_BATCH_LINES = 256


class Options(NamedTuple):
    """How a request is met.

    Attributes:
        method: "best" for the search, or "random-tree". None takes the search, unless the model
            has a tree bank and has not learned to paraphrase.
        fallback: What a line with no paraphrase gets: "empty" for nothing, or "copy" for itself.
        rescorer: A translation or language model that also scores the candidates.
        seed: For "random-tree".
        parse: Reads candidates back for their check. None trusts the trees that the edits made.
    """

    method: str | None
    fallback: str
    rescorer: Model | None
    seed: int
    parse: Parse | None


@dataclasses.dataclass
class Paraphraser:
    """The parts of a model that paraphrase.

    Attributes:
        known: The rules, tables and small models of the search.
        meaning: A semantic model's encoder, which checks each candidate.
        coder: Any other model's autoencoder, for "random-tree".
        bank: The training trees through which that decodes.
        judges: Pretrained models, which take the place of `meaning` and of the small models.
    """

    known: Knowledge
    meaning: AnyMeaning | None = None
    coder: Coder | None = None
    bank: TreeBank | None = None
    judges: Judges | None = None

    def paraphrase(self, trees: Corpus, request: Request, options: Options) -> list[list[Decoded]]:
        """Paraphrase each line.

        Args:
            trees: A tree for each line.
            request: How many paraphrases, and of what kind.
            options: The method, and its helpers.

        Returns:
            For each line, up to `request.count` paraphrases, best first.

        Raises:
            UsageError: If an option is out of range, or the method or the model cannot honour it.
        """
        method = options.method or self._default_method()
        check_choice("method", method, ("best", "random-tree"))
        check_choice("fallback", options.fallback, ("empty", "copy"))
        if request.count < 1 or options.seed < 0:
            given = f"{request.count} and {options.seed}"
            raise UsageError(f"n must be at least 1 and seed at least 0, not {given}")
        # Either model also checks here that it knows the trees' relations.
        if self.meaning:
            self.meaning.check_relations(columns_of(trees))
        sources = self.coder.prepared(trees) if self.coder else columns_of(trees)

        if method == "random-tree":
            results = self._by_random_tree(sources, request, options)
        else:
            results = []
            for batch in in_lists(trees, _BATCH_LINES):
                results += self._by_search(batch, request, options)

        if options.fallback == "copy":
            for paraphrases, tree in zip(results, trees, strict=True):
                if tree and not paraphrases:
                    paraphrases.append(Paraphrase(tree, score=0.0, scores={}, edits=()))
        return results

    def _default_method(self) -> str:
        has_learned = bool(self.known.fluency)
        return "random-tree" if self.bank and not has_learned else "best"

    def _by_random_tree(
        self, sources: Columns, request: Request, options: Options
    ) -> list[list[Decoded]]:
        if request.shapes_search or options.rescorer:
            raise UsageError("of the options, random-tree takes only max_words, fallback and seed")
        if self.coder is None or self.bank is None:
            preset = argument("preset", "paper")
            raise UsageError(f"random-tree needs a model trained with {preset}")
        results = paraphrase_by_random_tree(
            self.coder, self.bank, sources, request.count, options.seed, request.most_words
        )
        return [
            [withheld(sentence, source.text) for sentence in sentences]
            for sentences, source in zip(results, corpus_of(sources), strict=True)
        ]

    def _by_search(
        self, trees: list[Tree], request: Request, options: Options
    ) -> list[list[Decoded]]:
        known = dataclasses.replace(self.known, rescorer=options.rescorer or self.known.rescorer)
        lines = {
            row: Line(tree, known.statistics)
            for row, tree in enumerate(trees)
            if 0 < len(tree) <= _LONGEST_SOURCE
        }
        if options.parse:
            parse_again(list(lines.values()), options.parse)
        sentences = [
            Sentence(
                tree,
                language=known.language,
                statistics=known.statistics,
                keep=request.kept,
                has_capitals=line.capitals.mark_names,
                terms=known.terms,
            )
            for line in lines.values()
            for tree in line.sentences
        ]
        parse = functools.partial(parse_whole_words, options.parse) if options.parse else None
        if self.judges:
            by_sentence = iter(judged_search(sentences, known, request, self.judges, parse))
        else:
            checker = Checker(self.meaning, parse) if self.meaning else None
            by_sentence = iter(search(sentences, known, request, checker))

        results: list[list[Decoded]] = [[] for _ in trees]
        for row, line in lines.items():
            paraphrases = line.joined([next(by_sentence) for _ in line.sentences])
            results[row] = [
                text
                for text in paraphrases
                if len(text.tree) <= request.most_words and not _adds_private(text, trees[row])
            ]
        return results


def _adds_private(paraphrase: str, source: Tree) -> bool:
    """Whether a learned wording brought in a long number or an address, or the gap one left."""
    if UNKNOWN in paraphrase and UNKNOWN not in source.text:
        return True
    return reveals(paraphrase, source.text)
