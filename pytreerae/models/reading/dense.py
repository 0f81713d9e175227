"""Reading pieces out of a dense vector v, which is only roughly a sum of their rows.

    [s | c] = A v + b      by ridge regression: the text's sum of rows, and its common pieces
    s W     = sum of x_j unit(row_j W)      by matching pursuit, where W whitens the error of s
    chance_j = logistic(x_j, c_j, how common piece j is)

An encoder gives little words little weight, so the pursuit misses them. Hence c.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Longs, unit_rows
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.reading.pieces import Reading
from pytreerae.text.sequences import Sequences

KIND = "reader"
_COMMON_PIECES = 256
_RIDGE = 0.02  # of the mean variance of a number
_NOISE_FLOOR = 0.02  # likewise, added to the error's before it is inverted
_ROUNDS = 7
_NEW_PIECES = 5
_MOST_PURSUED = 28
_LEAST_SIZE = 1.0  # of a pursued piece, in standard deviations of the error
_PRIOR = 0.2  # what a piece's score gains for each nat of its count, in the same unit
_PRIOR_COLUMN = 1000.0
_LIKELY_COMMON = 16  # pieces that are weighed though the pursuit did not find them
_LEAST_CHANCE = 0.12
_CALIBRATING_TEXTS = 1000
_FEATURES = 10
_PART_ROWS = 2048


class PieceTable(NamedTuple):
    """For each piece: its row, that row's weight in a sum, and how many lines have it."""

    rows: Floats
    weights: Floats
    counts: Array


class _Suspects(NamedTuple):
    """The pieces that one vector may hold, and the evidence for each."""

    ids: Ints
    features: Floats


class DenseReader:
    """Reads the vectors of one encoder. Any number of threads may use one at once."""

    def __init__(self, file: ModelFile, table: PieceTable, width: int) -> None:
        """Raises ValueError or KeyError if the file is damaged, or for another table or width."""
        self._table = table
        self._size = table.rows.shape[1]
        self._common = _commonest(table)
        outputs = self._size + len(self._common)
        self._map = file.tensor("map", np.float16, (width, outputs)).astype(np.float32)
        self._bias = file.tensor("bias", np.float32, (outputs,))
        whitening = file.tensor("whitening", np.float16, (self._size, self._size))
        self._whitening = whitening.astype(np.float32)
        self._calibration = file.tensor("calibration", np.float32, (_FEATURES,))
        self._log_counts = np.log1p(table.counts).astype(np.float32)
        self._log_counts -= self._log_counts[self._common].min()

    def estimates(self, vectors: Floats) -> Floats:
        """[s W | c], as some unit vectors suggest it."""
        # Unlike BLAS, einsum sums a row alike in any batch.
        return np.asarray(np.einsum("ri,io->ro", vectors, self._map) + self._bias)

    def truths(self, texts: Sequences) -> Floats:
        """What `estimates` would give for these texts' vectors, if it made no error."""
        targets = _targets(texts, self._table, self._common)
        sums = targets[:, : self._size]
        targets[:, : self._size] = np.einsum("ri,io->ro", sums, self._whitening)
        return targets

    def read(self, estimates: Floats) -> list[Reading]:
        """At least one piece for each, likeliest first."""
        readings = []
        for ids, features in self._suspects(estimates):
            chances = _logistic(np.einsum("pf,f->p", features, self._calibration))
            order = np.argsort(-chances, kind="stable")
            kept = order[: max(1, np.count_nonzero(chances >= _LEAST_CHANCE))]
            readings.append(Reading(ids[kept], chances[kept]))
        return readings

    def calibrate(self, vectors: Floats, texts: Sequences) -> Floats:
        """The weights that turn the evidence for a piece into its chance, by Newton's method."""
        suspects = self._suspects(self.estimates(vectors))
        true_ids = np.split(texts.ids, texts.offsets[1:-1])
        pairs = zip(suspects, true_ids, strict=True)
        is_there = np.concatenate([np.isin(found.ids, ids) for found, ids in pairs])
        features = np.concatenate([found.features for found in suspects]).astype(np.float64)
        weights = np.zeros(_FEATURES)
        for _ in range(12):
            chances = _logistic(features @ weights)
            gradient = features.T @ (chances - is_there) + weights
            curvature = (features.T * (chances * (1 - chances))) @ features + np.eye(_FEATURES)
            weights -= np.linalg.solve(curvature, gradient)
        return weights.astype(np.float32)

    @cached_property
    def _atoms(self) -> Floats:
        """The whitened rows. A last, tiny column meets a large constant in what is pursued, and so
        adds each piece's prior to its score."""
        rows = self._table.rows
        atoms = np.empty((len(rows), self._size + 1), np.float32)
        for start in range(0, len(rows), _PART_ROWS):
            part = slice(start, start + _PART_ROWS)
            atoms[part, :-1] = unit_rows(rows[part] @ self._whitening)
        atoms[:, -1] = _PRIOR * np.minimum(self._log_counts, 0) / _PRIOR_COLUMN
        return atoms

    def _suspects(self, estimates: Floats) -> list[_Suspects]:
        sums, commons = np.hsplit(estimates, [self._size])
        pursued = np.column_stack([sums, np.full(len(sums), _PRIOR_COLUMN, np.float32)])
        new_pieces = min(_NEW_PIECES, len(self._atoms))
        ids, sizes = _core.pursue(
            pursued, self._atoms, _ROUNDS, new_pieces, _MOST_PURSUED, _LEAST_SIZE
        )
        return [self._weigh(*found) for found in zip(ids, sizes, commons, strict=True)]

    def _weigh(self, pursued: Ints, pursued_sizes: Floats, commons: Floats) -> _Suspects:
        is_found = pursued_sizes > 0
        likely = self._common[np.argsort(-commons, kind="stable")[:_LIKELY_COMMON]]
        ids = np.union1d(pursued[is_found], likely).astype(np.int32)
        sizes = np.zeros(len(ids), np.float32)
        sizes[np.searchsorted(ids, pursued[is_found])] = pursued_sizes[is_found]

        places = np.searchsorted(self._common, ids).clip(max=len(self._common) - 1)
        is_common = self._common[places] == ids
        hints = is_common * commons[places].clip(0, 1.2)
        log_sizes = np.log1p(sizes)
        features = [
            np.ones(len(ids)),
            is_common,
            sizes > 0,
            log_sizes,
            log_sizes * is_common,
            sizes / max(sizes.max(), _LEAST_SIZE),
            hints,
            np.sqrt(hints),
            self._log_counts[ids] * is_common,
            self._log_counts[ids] * ~is_common,
        ]
        return _Suspects(ids, np.column_stack(features).astype(np.float32))


def fit_reader(vectors: Floats, texts: Sequences, table: PieceTable) -> ModelFile:
    """The file of a `DenseReader`, from some texts' unit vectors, which may be of any width."""
    size = table.rows.shape[1]
    targets = _targets(texts, table, _commonest(table))
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    scatter = _regularised(centred.T @ centred, _RIDGE + vectors.shape[1] / len(vectors))
    weights = np.linalg.solve(scatter, centred.T @ targets).astype(np.float32)
    bias = targets.mean(axis=0) - mean @ weights

    errors = targets[:, :size] - vectors @ weights[:, :size] - bias[:size]
    covariance = _regularised(errors.T @ errors / len(errors), _NOISE_FLOOR + size / len(errors))
    variances, axes = np.linalg.eigh(covariance)
    whitening = (axes / np.sqrt(variances)).astype(np.float16)
    weights[:, :size] = weights[:, :size] @ whitening
    bias[:size] = bias[:size] @ whitening

    tensors: dict[str, Array] = {
        "map": weights.astype(np.float16),
        "bias": bias.astype(np.float32),
        "whitening": whitening,
        "calibration": np.zeros(_FEATURES, np.float32),
    }
    file = ModelFile(KIND, {}, tensors)
    sample = np.arange(0, len(vectors), 1 + len(vectors) // _CALIBRATING_TEXTS)
    reader = DenseReader(file, table, vectors.shape[1])
    tensors["calibration"] = reader.calibrate(vectors[sample], texts.take(sample))
    return file


def _commonest(table: PieceTable) -> Longs:
    """Their ids, in order."""
    return np.sort(np.argsort(-table.counts.astype(np.int64), kind="stable")[:_COMMON_PIECES])


def _targets(texts: Sequences, table: PieceTable, common: Longs) -> Floats:
    """[s | c] for each text."""
    size = table.rows.shape[1]
    targets = np.zeros((len(texts), size + len(common)), np.float32)
    for row in range(len(texts)):
        ids = texts.ids[texts.offsets[row] : texts.offsets[row + 1]]
        targets[row, :size] = np.einsum("p,pi->i", table.weights[ids], table.rows[ids])
    targets[:, :size] = unit_rows(targets[:, :size])
    is_common = np.isin(texts.ids, common)
    targets[texts.owners[is_common], size + np.searchsorted(common, texts.ids[is_common])] = 1
    return targets


def _regularised(square: Array, share: float) -> Array:
    """With a share of the diagonal's mean added to the diagonal."""
    added = max(share * float(np.trace(square)) / len(square), 1e-6)
    return np.asarray(square.astype(np.float64) + added * np.eye(len(square)))


def _logistic(scores: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))
