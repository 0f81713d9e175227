"""The engine of the semantic preset."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats, unit_rows
from pytreerae.errors import UsageError, argument
from pytreerae.formats.model_file import ModelFile, refusing_damage
from pytreerae.formats.npy import checked_rows, finite_rows
from pytreerae.lazy import cached_property
from pytreerae.models.bridge import network as bridge
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.models.form import code as form
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meanings import encoder_of, open_meaning
from pytreerae.models.protocols import Judge, Writer
from pytreerae.models.tree_rae.evaluation import Evaluation, Scorer
from pytreerae.models.writer import model as writer
from pytreerae.nn.word_tables import get_vocabulary
from pytreerae.tasks.engine import Engine, EvaluationOptions, check_aligned, no_responses
from pytreerae.tasks.paraphrase.knowledge import PART, Knowledge
from pytreerae.tasks.paraphrase.paraphraser import Paraphraser
from pytreerae.tasks.parse.parser import TextParser
from pytreerae.tasks.search.space import Encoding, needs_teacher
from pytreerae.tasks.search.stored import Duplicate, Store
from pytreerae.tasks.search.topics import Cluster
from pytreerae.tasks.semantic.config import stored_config
from pytreerae.tasks.semantic.decoding import Decoder
from pytreerae.tasks.semantic.fluent import FluentWriter
from pytreerae.tasks.semantic.judging import judges_of
from pytreerae.tasks.semantic.stored import StoreCheck, without_opposites
from pytreerae.tasks.semantic.vectors import SemanticEncoder
from pytreerae.tasks.semantic.writing.naming import name_topics, without_repeats
from pytreerae.tasks.semantic.writing.writer import SearchingWriter, open_writer
from pytreerae.text.corpus import Corpus, corpus_of
from pytreerae.text.decoded import Decoded
from pytreerae.text.sentences import Sentences
from pytreerae.text.vocabulary import Vocabulary


class SemanticEngine(Engine):
    """Reads a sentence's own vector from its form, and has a writer say any other point."""

    encoder: SemanticEncoder
    width_remedy = "; to read another encoder's, run `pytreerae bridge train` with --encoder NAME"

    def __init__(self, file: ModelFile, parser: TextParser | None) -> None:
        self._file = file
        self._config = stored_config(file)
        self.meaning = open_meaning(file.needed_part(meaning.KIND))
        form_code = form.FormCode(file.needed_part(form.KIND))
        super().__init__(SemanticEncoder(encoder_of(self.meaning), form_code))

        parse = parser.parse_on_current_threads if parser else None
        writer_file = file.part(writer.KIND)
        self.writer: Writer | None = None
        if writer_file and isinstance(self.meaning, meaning.MeaningNetwork):
            self.writer = FluentWriter(writer_file, self.meaning, parse)
        elif isinstance(self.encoder.meaning, DistilledEncoder):
            self.writer = open_writer(file, self.encoder.meaning, parse)
        self._parse = parse
        self._decoder = Decoder(self.encoder, self.writer, parse)
        self._store_check = StoreCheck(self.encoder, self.meaning.config, parse)

        responder_file = file.part(bridge.KIND)
        self._responder = None
        if responder_file:
            self._responder = bridge.BridgeNetwork.from_file(
                responder_file, self.encoder.meaning_size
            )

    @property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        """Its words, or if it had a teacher, its word pieces."""
        return self.meaning.vocabulary

    @cached_property
    def paraphraser(self) -> Paraphraser:
        """Its tables take a moment to read, and encoding needs none."""
        with refusing_damage("the model's paraphraser"):
            part = self._file.part(PART)
            vocabulary = get_vocabulary(part) if part else self.vocabulary
            known = Knowledge.get(part, vocabulary, None)
        encoder = self.encoder.meaning
        judges = None
        if isinstance(self.writer, SearchingWriter) and isinstance(encoder, DistilledEncoder):
            judges = judges_of(self.writer, encoder, self._parse)
        return Paraphraser(known, self.meaning, judges=judges)

    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        facts: dict[str, Any] = {"hidden": self.size, "relations": len(self.meaning.relations)}
        if isinstance(self.meaning, DistilledNetwork):
            facts["teacher"] = self.meaning.teacher_name or "a Python function"
        return facts, dataclasses.asdict(self._config)

    def fetch_pretrained(self) -> None:
        """Opens the teacher and the writer's base, if it has them, and so fetches them if need be.

        Raises:
            Error: One cannot be had, or is no longer the model that it was.
        """
        encoder = self.encoder.meaning
        if isinstance(encoder, DistilledEncoder) and encoder.network.teacher_name:
            _ = encoder.teacher
        if isinstance(self.writer, SearchingWriter):
            _ = self.writer.base

    # Vectors

    @property
    def widths(self) -> Mapping[str, int]:
        widths = {"all": self.size, "meaning": self.encoder.meaning_size}
        if isinstance(self.meaning, DistilledNetwork):
            widths["dense"] = self.meaning.config.dense_size
        return widths

    @cached_property
    def precise(self) -> SemanticEngine:
        """The same model, but that its teacher computes the dense part of what it encodes."""
        if not isinstance(self.encoder.meaning, DistilledEncoder):
            raise needs_teacher()
        precise = copy.copy(self)
        precise.encoder = SemanticEncoder(self.encoder.meaning.precisely(), self.encoder.form)
        return precise

    def encode(self, sentences: Sentences, width: int) -> Encoding:
        if width == self.size:
            return self.encoder.encoding(sentences)
        vectors = self.meanings(sentences)
        if width < self.encoder.meaning_size:
            vectors = unit_rows(vectors[:, :width])
        return Encoding(vectors, np.zeros(len(sentences), bool))

    def meanings(self, sentences: Sentences) -> Floats:
        return self.encoder.meaning.encode(sentences)

    def stored_texts(self, vectors: Array) -> list[Decoded]:
        return self._decoder.exact_texts(vectors)

    def duplicates(self, store: Store, threshold: float, check: bool) -> Iterator[list[Duplicate]]:
        near_pairs = store.near_pairs(threshold)
        if not check:
            return near_pairs
        return without_opposites(near_pairs, store, self.encoder, self._parse)

    def _check_stored(self, store: Store) -> None:
        self._store_check.check(store)

    # Back to text

    def with_rounds(self, rounds: int | None) -> SemanticEngine:
        if rounds is None or not isinstance(self.writer, SearchingWriter):
            return super().with_rounds(rounds)
        changed = copy.copy(self)
        changed.writer = self.writer.with_rounds(rounds)
        changed._decoder = Decoder(self.encoder, changed.writer, self._parse)
        return changed

    def decode(
        self, vectors: Array, *, trees: Corpus | None, method: str, n: int, first_row: int = 0
    ) -> list[list[Decoded]]:
        if trees is not None:
            raise UsageError(f"a semantic vector holds its own tree, so drop {argument('trees')}")
        return self._decoder.decode(vectors, method=method, n=n, first_row=first_row)

    def write_across(
        self, network: bridge.BridgeNetwork, outside: Array, n: int, judge: Judge | None = None
    ) -> list[list[Decoded]]:
        """Sentences for vectors of a bridge's other space. With no `judge`, the bridge ranks."""
        goals = network.of_outside(outside)

        def by_bridge(rows: Array, _: list[str], meanings: Floats) -> Array:
            return np.asarray(np.einsum("ij,ij->i", network.of_meanings(meanings), goals[rows]))

        return self._decoder.write(network.meanings(outside), n, judge or by_bridge)

    def reconstruct(self, sentences: Sentences, copy: bool) -> list[Decoded]:
        """The form holds every word, so there is nothing to `copy`."""
        lists = self._decoder.decode(self.encoder.encode(sentences), method="exact", n=1)
        return [sentence for (sentence,) in lists]

    def interpolate(self, ends: list[Sentences | ArrayLike], steps: int) -> list[Decoded]:
        start, end = (self._vector_of(given) for given in ends)
        first = self.encoder.meanings_in(start)[0]
        last = self.encoder.meanings_in(end)[0]
        between = unit_rows(np.linspace(first, last, steps, dtype=np.float32))[1:-1]
        sentences: list[Decoded] = []
        for points in (start, between, end):
            lists = self._decoder.decode(points, method="auto", n=1, first_row=len(sentences))
            sentences += [sentence for (sentence,) in lists]
        return sentences

    def respond(self, prompts: Sentences, n: int, seed: int) -> list[list[Decoded]]:
        if seed:
            raise UsageError(
                f"a semantic model draws nothing at random, so drop {argument('seed')}"
            )
        return self.write_across(self._needed_responder(), self.meanings(prompts), n)

    def score_responses(self, prompts: Sentences, responses: Sentences) -> list[float]:
        responder = self._needed_responder()
        check_aligned([prompts.trees, responses.trees], "prompts and responses")
        prompt_points = responder.of_outside(self.meanings(prompts))
        response_points = responder.of_meanings(self.meanings(responses))
        cosines = np.einsum("ij,ij->i", prompt_points, response_points)
        return list((bridge.SHARPNESS * cosines).tolist())

    def evaluate(self, batches: Iterable[Sentences], options: EvaluationOptions) -> Evaluation:
        """Always from the vector alone, to which no word is unknown."""
        refused = {
            "copy words from the input": options.copy,
            "decode through given trees": options.given_trees,
            "leave out refinement": not options.refine,
            "decode a baseline": options.baseline,
        }
        for request, is_asked in refused.items():
            if is_asked:
                raise UsageError(
                    f"a semantic model reads its text from the form; it cannot {request}"
                )
        scorer = Scorer(None)
        for batch in batches:
            batch.refuse_long_lines()
            outputs = self.reconstruct(batch, copy=False)
            for tree, output in zip(corpus_of(batch.trees), outputs, strict=True):
                if tree:
                    scorer.add(tree, output.tree, [])
        return scorer.result(copy=False, given_trees=False, baseline=False)

    def _write_names(self, clusters: list[Cluster], texts: list[str]) -> list[list[Decoded]]:
        centres = np.stack([cluster.centre for cluster in clusters])
        if isinstance(self.writer, SearchingWriter):
            return name_topics(clusters, texts, self.writer)
        if self.writer:
            return without_repeats(self.writer.write(centres, 1))
        return super()._write_names(clusters, texts)

    def _vector_of(self, end: Sentences | ArrayLike) -> Array:
        """As a matrix of one row."""
        if isinstance(end, Sentences):
            return self.encoder.encode(end)
        vectors = finite_rows(checked_rows(end, list(self.widths.values())))
        if len(vectors) != 1:
            raise UsageError("each end must be one sentence or one vector")
        return vectors

    def _needed_responder(self) -> bridge.BridgeNetwork:
        if self._responder is None:
            raise no_responses()
        return self._responder
