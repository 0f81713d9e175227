"""What a `TreeRAE` of the default or the paper's preset does. `semantic_engine.py` has the same
methods for the semantic preset. The caller sets the threads."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.api.tree_training import check_aligned
from pytreerae.arrays import Array, Floats, Mask
from pytreerae.errors import UsageError, argument
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.evaluation import Evaluation, evaluate
from pytreerae.models.tree_rae.storage import get_network
from pytreerae.nn.fluency import Fluency
from pytreerae.tasks.paraphrase.bank import TreeBank
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.paraphraser import Paraphraser
from pytreerae.tasks.respond.responder import Responder
from pytreerae.text.corpus import Corpus
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import Tree


def needs_semantic(what: str) -> UsageError:
    return UsageError(f"{what} needs a model trained with {argument('preset', 'semantic')}")


def no_responses() -> UsageError:
    return UsageError(f"this model has learned no responses; train one with {argument('dialogue')}")


class TreeEngine:
    keeps_spaces = False

    def __init__(self, file: ModelFile) -> None:
        self.coder = Coder(get_network(file))
        self.vocabulary, self.widths = self.coder.schema.vocabulary, [self.coder.config.hidden]
        self._mean_vector = file.tensor("mean_vector", np.float32, (self.widths[0],))
        known = Knowledge.get(file.part(PART), self.vocabulary, self.coder.network.values["L"])
        self._bank = TreeBank.get(file)
        self.paraphraser = Paraphraser(known, None, self.coder, self._bank)
        self._responder = Responder.get(file, self.coder.network)

    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        slots = self.coder.schema.slots
        return {
            "relations": len(slots.relations),
            "slots": slots.count,
            "parameters": sum(array.size for array in self.coder.network.values.values()),
            "bank": len(self._bank),
        }, dataclasses.asdict(self.coder.config)

    def width_of(self, part: str) -> int:
        if part != "all":
            raise needs_semantic("a meaning part")
        return self.widths[0]

    def encode(self, trees: Corpus, width: int) -> tuple[Floats, Mask]:
        """The vectors, and whether each sentence is known to be too long for its own."""
        vectors = self.coder.encode(self.coder.prepared(trees), warn_of_unknown=True)
        return vectors, np.zeros(len(vectors), bool)

    def decode(self, rows: Array, trees: Corpus | None, method: str, n: int) -> list[list[Decoded]]:
        if method == "fluent" or n != 1:
            raise needs_semantic("writing other sentences than a vector's own")
        shapes = None if trees is None else self.coder.prepared(trees)
        return [[found] for found in self.coder.check_exact(self.coder.recover(rows, shapes))]

    def reconstruct(self, trees: Corpus, copy: bool) -> list[Decoded]:
        columns = self.coder.prepared(trees)
        vectors = self.coder.encode(columns, warn_of_unknown=not copy)
        return self.coder.check_exact(self.coder.sentences(vectors, columns, copy))

    def interpolate(self, ends: list[Tree | ArrayLike], steps: int) -> list[Decoded]:
        return self.coder.grow(self.coder.arc(ends, steps))

    def respond(self, prompts: Corpus, n: int, seed: int) -> list[list[Decoded]]:
        responder, fluency = self._checked_responder()
        return responder.respond(self.coder.prepared(prompts), fluency, n, seed)

    def score_responses(self, prompts: Corpus, responses: Corpus) -> list[float]:
        responder, sides = (
            self._checked_responder()[0],
            list(map(self.coder.prepared, (prompts, responses))),
        )
        check_aligned(sides, "prompts and responses")
        return list(responder.relevance(*sides).tolist())

    def evaluate(
        self, parts: Iterable[Corpus], copy: bool, given_trees: bool, refine: bool, baseline: bool
    ) -> Evaluation:
        mean = self._mean_vector if baseline else None
        return evaluate(self.coder, parts, mean, copy, given_trees, refine)

    def _checked_responder(self) -> tuple[Responder, Fluency]:
        fluency = self.paraphraser.known.fluency
        if self._responder is None or fluency is None:
            raise no_responses()
        return self._responder, fluency
