"""The door to paraphrasing, by either method."""

from __future__ import annotations

import dataclasses

from pytreerae.errors import UsageError, check_choice
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.translation.model import Model
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.random_tree import paraphrase_by_random_tree
from pytreerae.tasks.paraphrase.request import Paraphrase, Request
from pytreerae.tasks.paraphrase.search import best_paraphrases
from pytreerae.text.corpus import Corpus
from pytreerae.text.decoded import Decoded


class Paraphraser:
    def __init__(self, file: ModelFile, coder: Coder) -> None:
        self._coder, self.bank = coder, TreeBank.get(file)
        self.known = Knowledge.get(file, coder.network)

    def paraphrase(
        self,
        trees: Corpus,
        request: Request,
        method: str | None,
        fallback: str,
        rescorer: Model | None,
        seed: int,
    ) -> list[list[Decoded]]:
        method = method or ("best" if self.known.fluency else "random-tree")
        check_choice("method", method, ("best", "random-tree"))
        check_choice("fallback", fallback, ("empty", "copy"))
        if request.count < 1 or seed < 0:
            raise UsageError(
                f"n must be at least 1 and seed at least 0, not {request.count} and {seed}"
            )
        sources = self._coder.prepared(trees)
        if method == "best":
            known = dataclasses.replace(self.known, rescorer=rescorer or self.known.rescorer)
            results = best_paraphrases(trees, known, request)
        elif request.shapes_search or rescorer:
            raise UsageError("of the options, random-tree takes only max_words, fallback and seed")
        else:
            results = paraphrase_by_random_tree(
                self._coder, self.bank, sources, request.count, seed, request.most_words
            )
        if fallback == "empty":
            return results
        pairs = zip(results, trees, strict=True)
        return [found or ([Paraphrase(tree, 0.0, {}, ())] if tree else []) for found, tree in pairs]
