"""The equations of the meaning part. Word n has the head h, the relation r and the role q, and
`unit` scales to length one.

e_n       = unit(P given(word) + L(word) + sum over its k letter n-grams of G(n-gram) / sqrt(k))
bag       = unit(sum of a_n e_n),    log a_n = A(word) + A_kind(word) + A_relation(r)
structure = unit(sum of b_n (U e_n) * (F_arc(r) * tanh(V e_h) + F_role(q))),  b_n like a_n
meaning   = unit([bag, structure, polarity]), each scaled to its share of the cosine

A word that comes c times in a sentence has its weights divided by sqrt(c).
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.meaning.lexicon import KINDS, Lexicon, Words, key_of
from pytreerae.models.meaning.sentences import Sentences, distinct
from pytreerae.nn.parameters import Parameters, Shape, Spec, Specs, Start
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.counted_warnings import STRANGE_RELATIONS

KIND = "meaning"
_HALVED = ("L", "G")  # stored in 16 bits
_BY_WORD = ("L", "A", "B")
_HALF_WEIGHT_FREQUENCY = 5e-4  # at the start (Arora, Liang and Ma 2017)
_PART_WORDS = 1 << 15


class Batch(NamedTuple):
    """All that needs no weights."""

    sentences: Sentences
    spelling: tuple[Array, Mixture]  # the rows of G that it reads, and each word's sum of them
    shares: Floats  # of each word


def batch_of(sentences: Sentences, ngram_rows: int) -> Batch:
    types = sentences.types
    keys = types.owners * len(sentences.words.ids) + types.ids
    _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
    shares = (1 / np.sqrt(counts)).astype(np.float32)[groups]
    return Batch(sentences, _spelling_of(sentences.words, ngram_rows), shares)


def _spelling_of(words: Words, ngram_rows: int) -> tuple[Array, Mixture]:
    (rows, sources), counts = distinct(words.ngrams.ids, ngram_rows), words.ngrams.lengths
    weights = np.repeat(1 / np.sqrt(counts), counts).astype(np.float32)
    return rows, Mixture(words.ngrams.offsets.astype(np.int32), sources, weights)


def meaning_specs(config: MeaningConfig, lexicon: Lexicon) -> Specs:
    counts = lexicon.vocabulary._counts
    words = 1 + min(config.trained_words, int(np.count_nonzero(counts[1:])))
    bag, size, relations = config.bag_size, config.structure_size, 1 + len(lexicon.relations)
    rate = config.learning_rate

    def normal(length: float) -> Start:
        return lambda draw, shape: (
            draw.standard_normal(shape, np.float32) * (length / shape[-1] ** 0.5)
        )

    def own_vectors(draw: np.random.Generator, shape: Shape) -> Array:
        """The first row is shared by all other words."""
        return np.asarray(
            normal(0.5)(draw, shape) * np.arange(shape[0], dtype="f").clip(0, 1)[:, None]
        )

    def rotation(draw: np.random.Generator, shape: Shape) -> Array:
        _core.orthonormalise(matrix := draw.standard_normal(shape, np.float32))
        return matrix

    def rarities(power: float) -> Start:
        frequencies = np.append(0, counts[1:words] / counts.sum())
        return lambda *_: -power * np.log1p(frequencies / _HALF_WEIGHT_FREQUENCY)[:, None]

    specs = {
        "P": Spec((1, bag, config.word_size), rotation),
        "L": Spec((words, bag), own_vectors, config.embedding_rate),
        "G": Spec((config.ngram_rows, bag), normal(1.2), config.embedding_rate),
        "U": Spec((1, size, bag), normal(math.sqrt(bag / size)), rate / 4),
        "V": Spec((1, size, bag), normal(math.sqrt(bag)), rate),
        "V_bias": Spec((1, size), None, rate),
        "F_arc": Spec((relations, size), lambda _, shape: np.ones(shape), rate),
        "F_role": Spec(
            (relations, size), lambda draw, shape: draw.choice([-0.7, 0.7], shape), rate
        ),
    }
    for name, power in (("A", 1.0), ("B", 0.5)):
        specs[name] = Spec((words, 1), rarities(power), rate)
        specs[f"{name}_kind"] = Spec((KINDS, 1), None, rate)
        specs[f"{name}_relation"] = Spec((relations, 1), None, rate)
    return specs


class MeaningNetwork:
    """Holds no state but its weights, so any number of threads may encode with it at once."""

    def __init__(self, config: MeaningConfig, lexicon: Lexicon, values: dict[str, Floats]) -> None:
        self.config, self.lexicon, self.values = config, lexicon, values
        self.parameters = Parameters(meaning_specs(config, lexicon), values)

    def file(self) -> ModelFile:
        tensors = {n: v.astype(np.float16) if n in _HALVED else v for n, v in self.values.items()}
        fields = dataclasses.fields(MeaningConfig)
        config = {field.name: getattr(self.config, field.name) for field in fields}
        self.lexicon.put(file := ModelFile(KIND, {"config": config}, tensors))
        return file

    @staticmethod
    def get(file: ModelFile) -> MeaningNetwork:
        config = MeaningConfig.stored(file.settings["config"])
        lexicon = Lexicon.get(file, config.word_size)
        values = {
            name: file.tensor(name, np.float16 if name in _HALVED else np.float32, spec.shape)
            for name, spec in meaning_specs(config, lexicon).items()
        }
        return MeaningNetwork(config, lexicon, values)

    def carried_to(self, config: MeaningConfig, lexicon: Lexicon) -> MeaningNetwork:
        """A copy to train, with more words, which gives the same vectors. No word loses its rows,
        and one that gains some starts from the shared ones."""
        trained = lexicon.vocabulary.ids(self.lexicon.vocabulary._forms[: len(self.values["L"])])
        count = max(config.trained_words, int(trained.max()))
        config = dataclasses.replace(config, trained_words=count)
        words = lexicon.vocabulary._forms[: meaning_specs(config, lexicon)["L"].shape[0]]
        rows = self.rows_of(Strings.of(words))
        values = {
            name: np.array(own[rows] if name in _BY_WORD else own, np.float32)
            for name, own in self.values.items()
        }
        return MeaningNetwork(config, lexicon, values)

    def encode(self, trees: Columns) -> Floats:
        """Of unit length, or zeros for an empty tree."""
        vectors = np.zeros((len(trees.lengths), self.config.meaning_size), np.float32)
        for run, tape, batch in self._scan(trees):
            vectors[run] = self.forward(tape, batch).unpadded
        return vectors

    def rows_of(self, forms: Strings) -> Ints:
        """Each word's row of `dictionary`, or 0 if it has none."""
        ids = self.lexicon.vocabulary.ids(map(key_of, forms.names))
        return np.asarray(ids * (ids < len(self.values["L"])))[forms.ids]

    def amounts(self, trees: Columns) -> Floats:
        """Each word's factor in its bag of unit length."""
        amounts = np.zeros(len(trees.heads), np.float32)
        for run, tape, batch in self._scan(trees):
            words, types = batch.sentences.words, batch.sentences.types
            weights = (
                np.exp(self._log_weights(tape, "A", batch.sentences).rows[:, 0]) * batch.shares
            )
            terms = Mixture(types.offsets.astype(np.int32), types.ids, weights)
            bags = tape.mix(terms, self._words(tape, words, batch.spelling)).unpadded
            own = slice(trees.offsets[run.start], trees.offsets[run.stop])
            amounts[own] = weights / np.linalg.norm(bags, axis=1)[types.owners]
        return amounts

    def dictionary(self) -> tuple[Floats, Floats, Floats]:
        """For each word that has a vector of its own: e, a without the relation's term, and its two
        arc ends side by side. The first row stands for no word."""
        forms, tape = self.lexicon.vocabulary._forms[: len(self.values["L"])], Tape(Workspace())
        words = self.lexicon.read(forms, self.config.ngram_rows)
        e = self._words(tape, words, _spelling_of(words, self.config.ngram_rows))
        ends = np.hstack([end.unpadded for end in self._arc_ends(tape, e)])
        weights = np.exp(self.values["A"] + self.values["A_kind"][words.kinds]).ravel()
        return e.unpadded * (np.arange(len(forms)) > 0)[:, None], weights, ends

    def check_relations(self, trees: Columns) -> None:
        """Warns of trees in another scheme than that of training."""
        counts = trees.relations.take(trees.heads > 0).counts()
        strange = [name for name, _ in counts.most_common() if name not in self.lexicon.relations]
        STRANGE_RELATIONS.note(sum(counts[name] for name in strange), counts.total(), strange)

    def forward(self, tape: Tape, batch: Batch) -> Value:
        sentences, config, tables = batch.sentences, self.config, self.parameters.tables
        e, types = self._words(tape, sentences.words, batch.spelling), sentences.types.ids
        starts, own = (
            sentences.types.offsets.astype(np.int32),
            np.arange(len(types), dtype=np.int32),
        )
        weights = self._log_weights(tape, "A", sentences)
        bag = tape.pool(Mixture(starts, types, batch.shares), e, weights)

        u, v = self._arc_ends(tape, e)
        contexts, arcs = (
            tape.embed(tables["F_role"], sentences.roles),
            Mixture.picking(types[own + sentences.steps]),
        )
        arcs.weights, arcs.taps = (sentences.steps != 0).astype(np.float32), sentences.relations
        tape.mix(arcs, v, filters=tables["F_arc"], into=contexts)
        terms, weights = (
            tape.multiply(tape.pick(u, types), contexts),
            self._log_weights(tape, "B", sentences),
        )
        structure = tape.pool(Mixture(starts, own, batch.shares), terms, weights)

        polarity = tape.input((sentences.polarities * (sentences.types.lengths > 0))[:, None])
        joined = tape.join(
            (tape.normalise(bag), math.sqrt(1 - config.structure_share - config.negation_share)),
            (tape.normalise(structure), math.sqrt(config.structure_share)),
            (polarity, math.sqrt(config.negation_share)),
        )
        return tape.normalise(joined)

    def _scan(self, trees: Columns) -> Iterator[tuple[slice, Tape, Batch]]:
        rows, work = self.config.ngram_rows, Workspace()
        for run in runs_within(trees.lengths + 1, _PART_WORDS):
            part = Sentences.of(trees.take(np.arange(run.start, run.stop)), self.lexicon, rows)
            yield run, Tape(work), batch_of(part, rows)

    def _words(self, tape: Tape, words: Words, spelling: tuple[Array, Mixture]) -> Value:
        vectors, embed = self.lexicon.vectors, self.parameters.embed
        given = tape.read(vectors, words.ids.clip(max=len(vectors) - 1))
        e = self.parameters.linear(
            tape, "P", given, into=embed(tape, "L", self.trained_rows(words))
        )
        return tape.normalise(tape.mix(spelling[1], embed(tape, "G", spelling[0]), into=e))

    def _arc_ends(self, tape: Tape, e: Value) -> tuple[Value, Value]:
        """What a word brings to an arc as its dependent, and as its head."""
        linear = self.parameters.linear
        return linear(tape, "U", e), tape.tanh(linear(tape, "V", e))

    def _log_weights(self, tape: Tape, name: str, sentences: Sentences) -> Value:
        tables, words = self.parameters.tables, sentences.words
        of_types = tape.embed(tables[name], self.trained_rows(words))
        tape.embed(tables[f"{name}_kind"], words.kinds, into=of_types)
        of_words = tape.pick(of_types, sentences.types.ids)
        return tape.embed(tables[f"{name}_relation"], sentences.relations, into=of_words)

    def trained_rows(self, words: Words) -> Array:
        return words.ids * (words.ids < len(self.values["L"]))
