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

from pytreerae.arrays import Array, Floats, Ints, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.meaning.features import Features, distinct
from pytreerae.models.meaning.lexicon import Lexicon, Words, key_of
from pytreerae.models.meaning.parameters import meaning_specs
from pytreerae.nn.parameters import Parameters
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.counted_warnings import STRANGE_RELATIONS
from pytreerae.text.vocabulary import Vocabulary

KIND = "meaning"
_IN_16_BITS = ("L", "G")
_BY_WORD = ("L", "A", "B")
_PART_WORDS = 1 << 15


class Spelling(NamedTuple):
    """The letter n-grams of some word types."""

    rows: Array  # of G, each once
    sums: Mixture  # of those rows, for each type


class Batch(NamedTuple):
    """All that the network reads of some sentences, and that needs no weights."""

    features: Features
    spelling: Spelling
    shares: Floats  # of each token: 1 / sqrt(c)


def batch_of(features: Features, ngram_rows: int) -> Batch:
    """Adds what depends on which sentences are together."""
    types = features.types
    types_in_sentences = types.owners * len(features.words.ids) + types.ids
    _, places, counts = np.unique(types_in_sentences, return_inverse=True, return_counts=True)
    shares = (1 / np.sqrt(counts)).astype(np.float32)[places]
    return Batch(features, _spelling_of(features.words, ngram_rows), shares)


def _spelling_of(words: Words, ngram_rows: int) -> Spelling:
    rows, sources = distinct(words.ngrams.ids, ngram_rows)
    counts = words.ngrams.lengths
    weights = np.repeat(1 / np.sqrt(counts), counts).astype(np.float32)
    return Spelling(rows, Mixture(words.ngrams.offsets.astype(np.int32), sources, weights))


class MeaningNetwork:
    """Holds no state but its weights, so any number of threads may encode with it at once."""

    def __init__(self, config: MeaningConfig, lexicon: Lexicon, values: dict[str, Floats]) -> None:
        self.config = config
        self.lexicon = lexicon
        self.values = values
        self.parameters = Parameters(meaning_specs(config, lexicon), values)

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that it knows."""
        return self.lexicon.vocabulary

    @property
    def relations(self) -> list[str]:
        """Those of the training trees."""
        return self.lexicon.relations

    # The equations

    def forward(self, tape: Tape, batch: Batch) -> Value:
        """The meaning of each sentence."""
        config = self.config
        features = batch.features
        e = self._word_vectors(tape, features.words, batch.spelling)
        bag = self._bag(tape, batch, e)
        structure = self._structure(tape, batch, e)
        has_words = features.types.lengths > 0
        polarity = tape.input((features.polarities * has_words)[:, None])
        joined = tape.join(
            (tape.normalise(bag), math.sqrt(1 - config.structure_share - config.negation_share)),
            (tape.normalise(structure), math.sqrt(config.structure_share)),
            (polarity, math.sqrt(config.negation_share)),
        )
        return tape.normalise(joined)

    def _word_vectors(self, tape: Tape, words: Words, spelling: Spelling) -> Value:
        """e, for each type."""
        vectors = self.lexicon.vectors
        given = tape.read(vectors, words.ids.clip(max=len(vectors) - 1))
        e = self.parameters.embed(tape, "L", self.trained_rows(words))
        e = self.parameters.linear(tape, "P", given, into=e)
        ngrams = self.parameters.embed(tape, "G", spelling.rows)
        return tape.normalise(tape.mix(spelling.sums, ngrams, into=e))

    def _bag(self, tape: Tape, batch: Batch, e: Value) -> Value:
        types = batch.features.types
        log_a = self._log_weights(tape, "A", batch.features)
        return tape.pool(Mixture(types.offsets.astype(np.int32), types.ids, batch.shares), e, log_a)

    def _structure(self, tape: Tape, batch: Batch, e: Value) -> Value:
        features = batch.features
        tables = self.parameters.tables
        types = features.types.ids
        tokens = np.arange(len(types), dtype=np.int32)
        as_dependent, as_head = self._arc_ends(tape, e)

        contexts = tape.embed(tables["F_role"], features.roles)
        arcs = Mixture.picking(types[tokens + features.steps])
        arcs.weights = (features.steps != 0).astype(np.float32)  # a root has no head
        arcs.taps = features.relations
        tape.mix(arcs, as_head, filters=tables["F_arc"], into=contexts)

        terms = tape.multiply(tape.pick(as_dependent, types), contexts)
        log_b = self._log_weights(tape, "B", features)
        starts = features.types.offsets.astype(np.int32)
        return tape.pool(Mixture(starts, tokens, batch.shares), terms, log_b)

    def _arc_ends(self, tape: Tape, e: Value) -> tuple[Value, Value]:
        """What a word brings to an arc as its dependent, and as its head."""
        as_dependent = self.parameters.linear(tape, "U", e)
        as_head = tape.tanh(self.parameters.linear(tape, "V", e))
        return as_dependent, as_head

    def _log_weights(self, tape: Tape, name: str, features: Features) -> Value:
        """log a or log b, for each token."""
        tables = self.parameters.tables
        of_types = tape.embed(tables[name], self.trained_rows(features.words))
        tape.embed(tables[f"{name}_kind"], features.words.kinds, into=of_types)
        of_tokens = tape.pick(of_types, features.types.ids)
        return tape.embed(tables[f"{name}_relation"], features.relations, into=of_tokens)

    def trained_rows(self, words: Words) -> Array:
        """Each type's row in the tables by word."""
        return words.ids * (words.ids < len(self.values["L"]))

    # Encoding

    def encode(self, trees: Columns) -> Floats:
        """Of unit length, or zeros for an empty tree."""
        vectors = np.zeros((len(trees.lengths), self.config.meaning_size), np.float32)
        for rows, tape, batch in self._batches(trees):
            vectors[rows] = self.forward(tape, batch).unpadded
        return vectors

    def check_relations(self, trees: Columns) -> None:
        """Warns of trees in another scheme than that of training."""
        counts = trees.relations.take(trees.heads > 0).counts()
        strange = [name for name, _ in counts.most_common() if name not in self.lexicon.relations]
        STRANGE_RELATIONS.note(sum(counts[name] for name in strange), counts.total(), strange)

    def _batches(self, trees: Columns) -> Iterator[tuple[slice, Tape, Batch]]:
        ngram_rows = self.config.ngram_rows
        work = Workspace()
        for rows in runs_within(trees.lengths + 1, _PART_WORDS):
            part = trees.take(np.arange(rows.start, rows.stop))
            features = Features.of(part, self.lexicon, ngram_rows)
            yield rows, Tape(work), batch_of(features, ngram_rows)

    # What a writer needs

    @property
    def dictionary_words(self) -> list[str]:
        """Those that have a vector of their own, after a first that stands for no word."""
        return self.lexicon.vocabulary.forms[: len(self.values["L"])]

    def rows_of(self, forms: Strings) -> Ints:
        """Each word's place in `dictionary_words`, or 0 if it has none."""
        ids = self.lexicon.vocabulary.ids(map(key_of, forms.names))
        return np.asarray(ids * (ids < len(self.values["L"])))[forms.ids]

    def dictionary(self) -> tuple[Floats, Floats, Floats]:
        """For each of `dictionary_words`: e, a without its relation's term, and both arc ends."""
        tape = Tape(Workspace())
        words = self.lexicon.read(self.dictionary_words, self.config.ngram_rows)
        e = self._word_vectors(tape, words, _spelling_of(words, self.config.ngram_rows))
        arc_ends = np.hstack([end.unpadded for end in self._arc_ends(tape, e)])
        weights = np.exp(self.values["A"] + self.values["A_kind"][words.kinds]).ravel()
        is_word = np.arange(len(weights)) > 0
        return e.unpadded * is_word[:, None], weights, arc_ends

    def amounts(self, trees: Columns) -> Floats:
        """Each token's factor in its bag of unit length."""
        amounts = np.zeros(len(trees.heads), np.float32)
        for rows, tape, batch in self._batches(trees):
            types = batch.features.types
            weights = np.exp(self._log_weights(tape, "A", batch.features).rows[:, 0]) * batch.shares
            e = self._word_vectors(tape, batch.features.words, batch.spelling)
            bags = tape.mix(Mixture(types.offsets.astype(np.int32), types.ids, weights), e).unpadded
            tokens = slice(trees.offsets[rows.start], trees.offsets[rows.stop])
            amounts[tokens] = weights / np.linalg.norm(bags, axis=1)[types.owners]
        return amounts

    # Storing and adapting

    def to_file(self) -> ModelFile:
        """As a part of a model's file."""
        tensors = {
            name: value.astype(np.float16) if name in _IN_16_BITS else value
            for name, value in self.values.items()
        }
        fields = dataclasses.fields(MeaningConfig)  # the config may be of a subclass
        config = {field.name: getattr(self.config, field.name) for field in fields}
        file = ModelFile(KIND, {"config": config}, tensors)
        self.lexicon.add_to(file)
        return file

    @staticmethod
    def from_file(file: ModelFile) -> MeaningNetwork:
        """Reads what `to_file` wrote."""
        config = MeaningConfig.stored(file.settings["config"])
        lexicon = Lexicon.from_file(file, config.word_size)
        values = {
            name: file.tensor(name, np.float16 if name in _IN_16_BITS else np.float32, spec.shape)
            for name, spec in meaning_specs(config, lexicon).items()
        }
        return MeaningNetwork(config, lexicon, values)

    def carried_to(self, config: MeaningConfig, lexicon: Lexicon) -> MeaningNetwork:
        """A copy to train, with more words, which gives the same vectors.

        No word loses its rows, and one that gains some starts from the shared ones.
        """
        last_trained = int(lexicon.vocabulary.ids(self.dictionary_words).max())
        config = dataclasses.replace(config, trained_words=max(config.trained_words, last_trained))
        word_count = meaning_specs(config, lexicon)["L"].shape[0]
        old_rows = self.rows_of(Strings.of(lexicon.vocabulary.forms[:word_count]))
        values = {
            name: np.array(value[old_rows] if name in _BY_WORD else value, np.float32)
            for name, value in self.values.items()
        }
        return MeaningNetwork(config, lexicon, values)
