"""The meanings that a classifier takes from the semantic model that it starts from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, Floats, Mask
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.meaning import network
from pytreerae.models.meanings import encoder_of, open_meaning
from pytreerae.models.protocols import Encoder
from pytreerae.text.corpus import columns_of
from pytreerae.text.sentences import Parse, Sentences
from pytreerae.text.tree import Tree

_PRECISE = "precise"  # in the settings of a file whose meanings the teacher computes
_PART_TEXTS = 4096


class Meanings:
    """A semantic model's encoder, which stays as it is.

    Attributes:
        config: The settings of its meaning part.
        is_precise: Whether the teacher computes the dense part.
    """

    def __init__(self, holder: ModelFile, parse: Parse | None, *, is_precise: bool) -> None:
        """`holder` is the file of a semantic model, or of a classifier that started from one."""
        self._file = holder.needed_part(network.KIND)
        self._fast_encoder = encoder_of(open_meaning(self._file))
        self._parse = parse
        self.config = self._fast_encoder.network.config
        self.is_precise = is_precise

    @staticmethod
    def held_by(file: ModelFile, parse: Parse | None) -> Meanings | None:
        """Those of a classifier's file, if it started from a semantic model."""
        if network.KIND not in file.settings:
            return None
        return Meanings(file, parse, is_precise=_PRECISE in file.settings)

    def put_in(self, file: ModelFile) -> None:
        """Adds to a classifier's file what `held_by` reads."""
        file.put_part(network.KIND, self._file)
        if self.is_precise:
            file.settings[_PRECISE] = True

    def of_trees(self, trees: Sequence[Tree]) -> tuple[Floats, Mask]:
        """A vector for each tree, and whether the tree has words."""
        columns = columns_of(trees)
        vectors = self._encoder.encode(Sentences(trees=columns, parse=self._parse))
        return vectors, columns.lengths > 0

    def of_texts(self, texts: list[str]) -> Array:
        """A vector for each text, in float16, since a corpus of turns has very many."""
        vectors = np.empty((len(texts), self.config.meaning_size), np.float16)
        for start in range(0, len(texts), _PART_TEXTS):
            part = texts[start : start + _PART_TEXTS]
            # Turns such as "Yeah." recur often, and are encoded once.
            rows = {text: row for row, text in enumerate(dict.fromkeys(part))}
            distinct = self._encoder.encode(Sentences(texts=list(rows), parse=self._parse))
            vectors[start : start + len(part)] = distinct[[rows[text] for text in part]]
        return vectors

    @cached_property
    def _encoder(self) -> Encoder:
        """The teacher is opened on first need, so that loading needs no network."""
        if self.is_precise and isinstance(self._fast_encoder, DistilledEncoder):
            return self._fast_encoder.precisely()
        return self._fast_encoder
