"""What a `TreeRAE` of the semantic preset does. The caller sets the threads."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae import _core
from pytreerae.api.parser import Parser
from pytreerae.api.tree_engine import no_responses
from pytreerae.api.tree_training import check_aligned
from pytreerae.arrays import Array, Floats, Mask, nonzero_rows, unit_rows
from pytreerae.errors import UsageError, argument
from pytreerae.formats.model_file import ModelFile, refusing_damage
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.lazy import cached_property
from pytreerae.models.bridge import network as bridge
from pytreerae.models.tree_rae.evaluation import Evaluation, Scorer
from pytreerae.models.writer import model as writer
from pytreerae.nn.word_tables import get_vocabulary
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.paraphraser import Paraphraser
from pytreerae.tasks.semantic.config import SemanticConfig
from pytreerae.tasks.semantic.fluent import Fluent, Judge, check_count
from pytreerae.tasks.semantic.vectors import SemanticVectors
from pytreerae.text.corpus import Columns, Corpus, columns_of
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import Tree

_OWN_DISTANCE = 0.2  # between meanings; rounding to four bits a number moves one less
_CUT = CountedWarning(
    "{count} of {total} vectors hold only the start of a line that was too long, such as {examples}"
)
_NO_SENTENCE = CountedWarning(
    "{count} of {total} vectors hold no exact sentence, and give a blank; "
    "they may be another model's, altered, or the meaning part alone"
)


class SemanticEngine:
    keeps_spaces = True

    def __init__(self, file: ModelFile, parser: Parser | None) -> None:
        self._config, self._parser = SemanticConfig(**file.settings["config"]), parser
        self._file, self.vectors = file, SemanticVectors(file)
        self.meaning = self.vectors.meaning
        self.widths = [self.vectors.size, self.vectors.meaning_size]
        self.vocabulary = self.meaning.lexicon.vocabulary
        writer_file, responder = file.part(writer.KIND), file.part(bridge.KIND)
        self._fluent = Fluent(writer_file, self.meaning) if writer_file else None
        self._responder = bridge.BridgeNetwork.get(responder, self.widths[1]) if responder else None

    @cached_property
    def paraphraser(self) -> Paraphraser:
        """Its tables take a moment to read, and encoding needs none."""
        with refusing_damage("the model's paraphraser"):
            part = self._file.part(PART)
            vocabulary = get_vocabulary(part) if part else self.vocabulary
            return Paraphraser(Knowledge.get(part, vocabulary, None), self.meaning)

    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        facts = {"hidden": self.widths[0], "relations": len(self.meaning.lexicon.relations)}
        return facts, dataclasses.asdict(self._config)

    def width_of(self, part: str) -> int:
        return self.widths[part == "meaning"]

    def encode(self, trees: Corpus, width: int) -> tuple[Floats, Mask]:
        self.meaning.check_relations(columns := columns_of(trees))
        if width == self.vectors.size:
            return self.vectors.encode(columns)
        return self.meaning.encode(columns), np.zeros(len(trees), bool)

    def meanings(self, trees: Corpus) -> Floats:
        return self.encode(trees, self.widths[1])[0]

    def decode(self, rows: Array, trees: Corpus | None, method: str, n: int) -> list[list[Decoded]]:
        check_count(n)
        if trees is not None:
            raise UsageError(f"a semantic vector holds its own tree, so drop {argument('trees')}")
        meanings = self.vectors.meanings(rows)
        writes = method == "fluent" or (method == "auto" and self._fluent is not None)
        found = self._held(rows, meanings, writes) if method != "fluent" else [[] for _ in rows]
        if writes:
            wanted = np.array([len(own) < n for own in found], bool)
            for own, written in zip(found, self.write(meanings * wanted[:, None], n), strict=True):
                own += [sentence for sentence in written if sentence not in own][: n - len(own)]
        is_blank = ~nonzero_rows(rows)
        _NO_SENTENCE.note(
            sum(not (own or blank) for own, blank in zip(found, is_blank, strict=True)), len(rows)
        )
        return [
            own or [Decoded(Tree(), float(not blank), "exact" if blank else "none")]
            for own, blank in zip(found, is_blank, strict=True)
        ]

    def write(self, meanings: Floats, n: int, judge: Judge | None = None) -> list[list[Decoded]]:
        if self._fluent is None:
            raise UsageError("this model has no writer; train one with writer_epochs above 0")
        return self._fluent.write(meanings, n, self._parse if self._parser else None, judge)

    def write_across(
        self, network: bridge.BridgeNetwork, outside: Array, n: int, judge: Judge | None = None
    ) -> list[list[Decoded]]:
        """For vectors of a bridge's other space. With no `judge`, the bridge ranks."""
        goals = network.of_outside(outside)

        def by_bridge(rows: Array, _: list[str], meanings: Floats) -> Array:
            return np.asarray(np.einsum("ij,ij->i", network.of_meanings(meanings), goals[rows]))

        return self.write(network.meanings(outside), n, judge or by_bridge)

    def reconstruct(self, trees: Corpus, copy: bool) -> list[Decoded]:
        vectors, _ = self.encode(trees, self.widths[0])
        return [found for (found,) in self.decode(vectors, None, "exact", 1)]

    def interpolate(self, ends: list[Tree | ArrayLike], steps: int) -> list[Decoded]:
        a, b = (
            self.encode(Corpus([end]), self.widths[0])[0]
            if isinstance(end, Tree)
            else finite_rows(checked_rows(end, self.widths))
            for end in ends
        )
        if len(a) != 1 or len(b) != 1:
            raise UsageError("each end must be one sentence or one vector")
        first, last = (self.vectors.meanings(end)[0] for end in (a, b))
        path = unit_rows(np.linspace(first, last, steps, dtype=np.float32))
        parts = (self.decode(rows, None, "auto", 1) for rows in (a, path[1:-1], b))
        return [found for part in parts for (found,) in part]

    def respond(self, prompts: Corpus, n: int, seed: int) -> list[list[Decoded]]:
        return self.write_across(self._checked_responder(), self.meanings(prompts), n)

    def score_responses(self, prompts: Corpus, responses: Corpus) -> list[float]:
        responder = self._checked_responder()
        check_aligned([columns_of(prompts), columns_of(responses)], "prompts and responses")
        a = responder.of_outside(self.meanings(prompts))
        b = responder.of_meanings(self.meanings(responses))
        return list((bridge.SHARPNESS * np.einsum("ij,ij->i", a, b)).tolist())

    def evaluate(self, parts: Iterable[Corpus], *_: bool) -> Evaluation:
        """Always from the vector alone, to which no word is unknown."""
        scorer = Scorer(None)
        for trees in parts:
            for tree, output in zip(trees, self.reconstruct(trees, False), strict=True):
                if tree:
                    scorer.add(tree, output.tree, [])
        return scorer.result(copy=False, given_trees=False, baseline=False)

    def _held(self, rows: Array, meanings: Floats, only_own: bool) -> list[list[Decoded]]:
        """The sentence in each vector's form part, if there is one. The form of one sentence can
        outlast a blend with another, and is then not the vector's own."""
        forms, found = self.vectors.forms(rows), list[list[Decoded]]([] for _ in rows)
        again = self.meaning.encode(columns_of(held.tree for held in forms.values()))
        distances = np.linalg.norm(again - meanings[list(forms)], axis=1).tolist()
        for (row, held), distance in zip(forms.items(), distances, strict=True):
            if not (only_own and held.has_edges and distance > _OWN_DISTANCE):
                found[row].append(Decoded(held.tree, distance, "exact" if held.has_text else "cut"))
        cut = [held.tree.text[:30] for held in forms.values() if not held.has_text]
        _CUT.note(len(cut), len(rows), cut)
        return found

    def _parse(self, texts: list[str]) -> Columns:
        assert self._parser
        return columns_of(self._parser._with_jobs(_core.thread_count()).parse(texts))

    def _checked_responder(self) -> bridge.BridgeNetwork:
        if self._responder is None:
            raise no_responses()
        return self._responder
