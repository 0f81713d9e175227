"""A meaning part that had a teacher. dense.py and signs.py have the equations of its parts.

meaning = unit([dense, lexical, structure, polarity]), each scaled to its share of the cosine
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from pytreerae.arrays import Floats, runs_within, unit_rows
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.dense import batch_of, dense_part
from pytreerae.models.distilled.features import Features, Reader, Types
from pytreerae.models.distilled.parameters import StoredWeights, dense_specs, put_weights
from pytreerae.models.distilled.pieces import Pieces
from pytreerae.models.distilled.signs import SignParts, signs
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.nn.tape import Mixture, Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.text.counted_warnings import STRANGE_RELATIONS
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import UNKNOWN, Vocabulary

KIND = "distilled"
_READ_WORDS = 1 << 16  # at a time
_PART_TOKENS = 1 << 12  # whose states fit in the cache
_Sentences = TypeVar("_Sentences", Columns, Features)


def is_distilled(file: ModelFile) -> bool:
    """Whether a meaning part's file is of this kind."""
    return "teacher" in file.settings


def distilled_file(
    config: DistilledConfig, reader: Reader, values: Mapping[str, Floats], teacher: Teacher
) -> ModelFile:
    """What a `DistilledNetwork` opens."""
    fields = dataclasses.fields(DistilledConfig)  # the config may be of a subclass
    settings = {
        "config": {field.name: getattr(config, field.name) for field in fields},
        "teacher": teacher.name,
        "relations": reader.relations,
        "negators": reader.negators,
    }
    file = ModelFile(KIND, settings, {"fingerprint": teacher.fingerprint})
    file.put_part("pieces", reader.pieces.file)
    put_weights(file, values)
    return file


class DistilledNetwork:
    """Holds no state but its weights, so any number of threads may encode with it at once.

    Attributes:
        config: Its settings.
        pieces: The word pieces that it reads.
        reader: Trees to features.
        stored: The dense part's weights.
        teacher_name: A hub name or a folder, or None if the teacher was a function.
        fingerprint: As the teacher's was.

    Raises:
        ValueError, KeyError: If the file is damaged.
    """

    def __init__(self, file: ModelFile) -> None:
        self.config = DistilledConfig.stored(file.settings["config"])
        self.pieces = Pieces(file.needed_part("pieces"))
        self.reader = Reader(self.pieces, file.names("relations"), file.names("negators"))
        self.stored = StoredWeights(file, dense_specs(self.config, self.reader))
        self.teacher_name: str | None = file.settings["teacher"]
        if not isinstance(self.teacher_name, str | None):
            raise ValueError("its teacher's name is no string")
        self.fingerprint = file.tensor("fingerprint", np.float32, (None, self.config.dense_size))
        self._sign_parts = SignParts(self.config, self.reader)

    @property
    def relations(self) -> list[str]:
        """Those of the training trees."""
        return self.reader.relations

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The pieces, commonest first."""
        order = 1 + np.argsort(-self.pieces.counts[1:], kind="stable")
        forms = [UNKNOWN, *(self.pieces.texts[piece] for piece in order.tolist())]
        return Vocabulary(forms, np.append(0, self.pieces.counts[order]).astype(np.int64))

    def encode(self, trees: Columns) -> Floats:
        """Meanings of unit length, or zeros for an empty tree."""
        return self.joined(self.parts(trees))

    def parts(self, trees: Columns, *, has_dense: bool = True) -> Floats:
        """The parts side by side, each at its own unit length. Zeros stand for one left out."""
        vectors = np.zeros((len(trees.lengths), self.config.meaning_size), np.float32)
        tape = Tape(Workspace())
        for rows in runs_within(trees.lengths + 1, _READ_WORDS):
            features = self.reader.read(_taken(trees, rows, len(vectors)))
            for run in runs_within(features.keys.lengths + 1, _PART_TOKENS):
                part = _taken(features, run, len(features.keys))
                self._fill(vectors[rows][run], tape, part, has_dense)
        vectors[trees.lengths == 0] = 0
        return vectors

    def joined(self, parts: Floats) -> Floats:
        """Meanings, from what `parts` gives."""
        return unit_rows(parts * self._scales)

    def check_relations(self, trees: Columns) -> None:
        """Warns of trees in another scheme than that of training."""
        counts = trees.relations.take(trees.heads > 0).counts()
        strange = [name for name, _ in counts.most_common() if name not in self.relations]
        STRANGE_RELATIONS.note(sum(counts[name] for name in strange), counts.total(), strange)

    @cached_property
    def _scales(self) -> Floats:
        config = self.config
        shares = [
            config.dense_share,
            config.lexical_share,
            config.structure_share,
            config.negation_share,
        ]
        sizes = [config.dense_size, config.lexical_size, config.structure_size, 1]
        return np.repeat(np.array(list(map(math.sqrt, shares)), np.float32), sizes)

    def _fill(self, vectors: Floats, tape: Tape, features: Features, has_dense: bool) -> None:
        if not len(features.steps):
            return
        dense_size = self.config.dense_size
        bag_size = self.config.bag_size
        types = Types.of(features.keys, self.pieces)
        if has_dense:
            dense = dense_part(tape, self.stored, batch_of(features, types))
            vectors[:, :dense_size] = dense.unpadded
        vectors[:, dense_size:bag_size] = self._sign_parts.lexical(tape, features, types).unpadded
        vectors[:, bag_size:-1] = self._sign_parts.structure(tape, features, types).unpadded
        vectors[:, -1] = self._sign_parts.polarity(features)

    # What a writer needs

    def rows(self) -> Floats:
        """Each piece's row e, as a new array."""
        return self.stored.value("E")

    def weights(self) -> Floats:
        """Each piece's weight in a sum of rows, before its context changes that."""
        return np.asarray(np.exp(self.stored.value("A")).ravel())

    def sums(self, pieces: Sequences) -> Floats:
        """For each text, the weighted sum of its pieces' rows, at unit length."""
        ids, types = np.unique(pieces.ids, return_inverse=True)
        tape = Tape(Workspace())
        terms = Mixture(pieces.offsets.astype(np.int32), types.astype(np.int32))
        log_weights = self.stored.embed(tape, "A", pieces.ids)
        return unit_rows(tape.pool(terms, self.stored.embed(tape, "E", ids), log_weights).unpadded)

    def lexical_signs(self) -> Floats:
        """Each piece's row L."""
        return signs("L", np.arange(len(self.pieces)), self.config.lexical_size)


def _taken(sentences: _Sentences, rows: slice, count: int) -> _Sentences:
    """Some of `count` sentences."""
    if rows.stop - rows.start == count:
        return sentences
    return sentences.take(np.arange(rows.start, rows.stop))
