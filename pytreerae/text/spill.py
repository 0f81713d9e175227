"""Runs of records in a temporary file, so that a corpus may be larger than memory."""

from __future__ import annotations

import array
import contextlib
import tempfile
import weakref
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from pytreerae.arrays import Array, Longs, offsets_of, runs_within
from pytreerae.errors import Error

_HELD_BYTES = 1 << 24  # a smaller one stays in memory


class Spill:
    """For one thread. It keeps 8 bytes a run in memory, and its file goes when it does."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype, self._ends = np.dtype(dtype), array.array("q", [0])
        self._file = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._ends) - 1

    @property
    def lengths(self) -> Longs:
        return np.asarray(np.diff(np.frombuffer(self._ends, np.int64)), np.int64)

    def append(self, records: Array, lengths: Array) -> None:
        """Runs of these lengths, end to end."""
        with _naming_the_folder():
            self._file.seek(self._ends[-1] * self._dtype.itemsize)
            self._file.write(records.astype(self._dtype, copy=False).tobytes())
            self._file.flush()
        self._ends.frombytes((self._ends[-1] + np.cumsum(lengths, dtype=np.int64)).tobytes())

    def take(self, runs: Array) -> tuple[Array, Longs]:
        """Their records, and where each starts."""
        offsets, size = np.frombuffer(self._ends, np.int64), self._dtype.itemsize
        starts, ends = offsets[runs], offsets[runs + 1]
        # Neighbours are read together.
        firsts, lasts = (np.diff(runs, **{side: -2}) != 1 for side in ("prepend", "append"))
        data = bytearray()
        with _naming_the_folder():
            for start, end in zip(starts[firsts].tolist(), ends[lasts].tolist(), strict=True):
                self._file.seek(start * size)
                data += self._file.read((end - start) * size)
        return np.frombuffer(data, self._dtype), offsets_of(ends - starts)

    def replace(self, run: int, records: Array) -> None:
        """With as many other records."""
        with _naming_the_folder():
            self._file.seek(self._ends[run] * self._dtype.itemsize)
            self._file.write(records.astype(self._dtype, copy=False).tobytes())
            self._file.flush()

    def in_turn(self, records: int) -> Iterator[Longs]:
        """All the runs, with about so many records at a time."""
        return (np.arange(r.start, r.stop) for r in runs_within(self.lengths + 1, records))


class SpilledVectors:
    """A matrix of float16 on disk, which is indexed by arrays of its rows."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._numbers = Spill(np.float16)

    def __getitem__(self, rows: Array) -> Array:
        return self._numbers.take(rows)[0].reshape(-1, self._width)

    def __setitem__(self, rows: Array, vectors: Array) -> None:
        for row, vector in zip(rows.tolist(), vectors, strict=True):
            self._numbers.replace(row, vector)

    def append(self, vectors: Array) -> None:
        """Adds rows at its end."""
        self._numbers.append(vectors, np.full(len(vectors), self._width))


@contextlib.contextmanager
def _naming_the_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"the corpus cannot be kept in the temporary folder ({error.strerror})"
        raise Error(f"{cause}; set TMPDIR to one with room") from None
