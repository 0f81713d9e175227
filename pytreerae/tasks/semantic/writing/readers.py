"""What the decoder is told of a vector: its kind, its pieces and its polarity."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Array, Floats, directions, nonzero_rows, unit_rows
from pytreerae.formats.model_file import ModelFile, refusing_damage
from pytreerae.lazy import cached_property
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.models.reading import dense
from pytreerae.models.reading.dense import DenseReader, PieceTable, fit_reader
from pytreerae.models.reading.lexical import LexicalReader
from pytreerae.models.reading.pieces import Reading
from pytreerae.models.t5.prompts import Kind, Prompt

READER = dense.KIND  # the name of the part, in a model's file or a bridge's
FITTED_TEXTS = 30_000
_SHARE_TOLERANCE = 0.03  # of a part's length; rounding in storage changes it less
_FEW_SENTENCES = 0.85  # a mean of many keeps less of its lexical part's length than this
_SURE_NUMBER = 0.5  # the least chance at which a number may be written
# A point's polarity says nothing between these.
_NEGATED = -0.4
_AFFIRMED = 0.8
# A treebank cuts "don't" into "do" and "n't". Other tokenizers, into "don", "'" and "t".
_NEGATED_STEMS = {"ca": "can", "wo": "won", "ai": "ain"} | {
    stem: f"{stem}n"
    for stem in "does did is are was were has have had could would should do must need".split()
}


def learn_reader(network: DistilledNetwork, texts: Sequence[str], vectors: Array) -> ModelFile:
    """The part that reads a network's pieces out of any encoder's vectors.

    Args:
        network: Whose pieces are read.
        texts: Sentences, of which some thousands are enough.
        vectors: The encoder's row for each.
    """
    rows = np.random.default_rng(0).permutation(len(texts))[:FITTED_TEXTS]
    rows = np.sort(rows)
    rows = rows[nonzero_rows(vectors[rows])]
    pieces = network.pieces.of_texts([texts[row] for row in rows.tolist()])
    return fit_reader(directions(vectors[rows]), pieces, _table_of(network))


class Readers:
    """Reads a distilled model's meanings. Its tables are made when they are first needed."""

    def __init__(self, file: ModelFile, network: DistilledNetwork) -> None:
        self._file = file
        self._network = network
        self._config = network.config

    @cached_property
    def dense(self) -> DenseReader:
        """For the dense part, and for the teacher's own vectors."""
        return self.open_dense(self._file, self._config.dense_size)

    def open_dense(self, file: ModelFile, width: int) -> DenseReader:
        """A reader that `learn_reader` made for this network, and vectors of this width."""
        with refusing_damage("the reader of word pieces"):
            return DenseReader(file, self._table, width)

    def read_dense(self, vectors: Floats) -> list[tuple[list[str], Sequence[float]]]:
        """The pieces that each unit vector of the teacher's may hold, and their chances."""
        readings = self.dense.read(self.dense.estimates(vectors))
        return [self._spelled(reading) for reading in readings]

    def rough_prompt(
        self, vector: Floats, reading: Reading, kind: Kind = "rough", negated: bool | None = None
    ) -> Prompt:
        """For a dense vector and a guess at its pieces. Doubtful numbers are left out."""
        spelled = zip(*self._spelled(reading), strict=True)
        kept = {
            piece: chance
            for piece, chance in spelled
            if chance >= _SURE_NUMBER or not any(map(str.isdigit, piece))
        }
        return Prompt(vector, list(kept), list(kept.values()), kind, negated)

    def prompts(self, meanings: Floats, *, are_blurred: bool) -> list[Prompt]:
        """For meanings that have all their parts. Unless they `are_blurred`, some may be one
        sentence's own."""
        config = self._config
        vectors = unit_rows(meanings[:, : config.dense_size])
        polarities = self.polarities(meanings)
        lexical_lengths = self._lengths(meanings, config.dense_size, config.bag_size)
        lexical_lengths /= math.sqrt(max(config.lexical_share, 1e-9))
        structure_lengths = self._lengths(meanings, config.bag_size, -1)
        is_single = np.abs(lexical_lengths - 1) <= _SHARE_TOLERANCE
        is_single &= np.isclose(
            structure_lengths, math.sqrt(config.structure_share), _SHARE_TOLERANCE
        )
        is_single &= np.abs(polarities) <= 1 + _SHARE_TOLERANCE
        is_single &= not are_blurred

        prompts: dict[int, Prompt] = {}
        singles = np.flatnonzero(is_single)
        if len(singles):
            readings = self._lexical.read(meanings[singles, config.dense_size : config.bag_size])
            for row, exact in zip(singles.tolist(), readings, strict=True):
                if exact is not None:
                    pieces, counts = _with_whole_negations(*self._spelled(exact))
                    is_negated = bool(polarities[row] < 1 - _SHARE_TOLERANCE)
                    prompts[row] = Prompt(vectors[row], pieces, counts, "exact", is_negated)

        others = [row for row in range(len(meanings)) if row not in prompts]
        guesses = self.dense.read(self.dense.estimates(vectors[others])) if others else []
        for row, guess in zip(others, guesses, strict=True):
            kind: Kind = "centre"
            if is_single[row]:
                kind = "rough"
            elif lexical_lengths[row] >= _FEW_SENTENCES and not are_blurred:
                kind = "between"
            prompts[row] = self.rough_prompt(vectors[row], guess, kind, _negation(polarities[row]))
        return [prompts[row] for row in range(len(meanings))]

    def polarities(self, meanings: Floats) -> Array:
        """From -1 for a sentence that is wholly negated to 1. A blend's may lie beyond."""
        if not self._config.negation_share:
            return np.ones(len(meanings))
        return meanings[:, -1] / self._scales(meanings) / math.sqrt(self._config.negation_share)

    @cached_property
    def _table(self) -> PieceTable:
        return _table_of(self._network)

    @cached_property
    def _lexical(self) -> LexicalReader:
        pieces = self._network.pieces
        return LexicalReader(self._network.lexical_signs(), pieces.idf, pieces.counts)

    def _scales(self, meanings: Floats) -> Array:
        """By which each was multiplied, going by the length of its dense part."""
        lengths = np.linalg.norm(meanings[:, : self._config.dense_size], axis=1)
        return np.asarray(np.maximum(lengths, 1e-9) / math.sqrt(self._config.dense_share))

    def _lengths(self, meanings: Floats, start: int, end: int) -> Array:
        """Of a part, which for one sentence is the root of the part's share."""
        return np.asarray(np.linalg.norm(meanings[:, start:end], axis=1) / self._scales(meanings))

    def _spelled(self, reading: Reading) -> tuple[list[str], Sequence[float]]:
        """Without the pieces, such as [UNK], that are no text."""
        texts = self._network.pieces.texts
        pairs = zip(reading.ids.tolist(), reading.amounts.tolist(), strict=True)
        amounts = {texts[piece]: amount for piece, amount in pairs if _is_text(texts[piece])}
        return list(amounts), list(amounts.values())


def _table_of(network: DistilledNetwork) -> PieceTable:
    return PieceTable(network.rows(), network.weights(), network.pieces.counts)


def _is_text(piece: str) -> bool:
    return len(piece) == 1 or not piece.startswith("[")


def _negation(polarity: float) -> bool | None:
    if _NEGATED < polarity < _AFFIRMED:
        return None
    return bool(polarity <= _NEGATED)


def _with_whole_negations(
    pieces: list[str], counts: Sequence[float]
) -> tuple[list[str], list[float]]:
    """Joins the "n" of each "n't" to its verb, where only one can have it."""
    left = dict(zip(pieces, counts, strict=True))
    for stem, joined in _NEGATED_STEMS.items():
        moved = min(left.get(stem, 0), left.get("n", 0)) if "t" in left else 0
        others = [other for other in _NEGATED_STEMS if other != stem and left.get(other)]
        if moved and (not others or stem in ("ca", "wo", "ai")):
            left[stem] -= moved
            left["n"] -= moved
            left[joined] = left.get(joined, 0) + moved
    kept = {piece: count for piece, count in left.items() if count}
    return list(kept), list(kept.values())
