"""Sentence vectors in `.npy` files, and in arrays that callers give."""

from __future__ import annotations

import io
import mmap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats
from pytreerae.errors import InputError, UsageError
from pytreerae.formats.output import atomic_write
from pytreerae.formats.source import PathLike, is_stream, read_chunks, unreadable

_NOT_NPY = "not a whole .npy file of numbers, as `encode` writes"


def write_rows(path: PathLike, parts: Iterable[Floats], width: int) -> None:
    """Writes the parts as one matrix, holding one of them in memory at a time."""
    with atomic_write(path) as partial, partial.open("wb") as file:

        def write_header(rows: int) -> None:
            # NumPy pads the header so that the number of rows can grow in place.
            file.seek(0)
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, width)}
            np.lib.format.write_array_header_1_0(file, header)

        write_header(0)
        rows = 0
        for part in parts:
            file.write(part.astype("<f4", copy=False).tobytes())
            rows += len(part)
        write_header(rows)


def scan_rows(path: PathLike, widths: Sequence[int], part_rows: int) -> Iterator[Array]:
    """A matrix of finite numbers of one of the `widths`, in parts. Only the last is short."""
    chunks = read_chunks(path)
    first = io.BytesIO(next(chunks, b""))
    (count, width), by_column, dtype = _read_header(path, first, widths)
    held = bytearray(first.read())

    def take(rows: int) -> Array:
        size = rows * width * dtype.itemsize
        while len(held) < size and (chunk := next(chunks, b"")):
            held.extend(chunk)
        if len(held) < size:
            raise InputError(path, None, _NOT_NPY)
        numbers = np.frombuffer(held[:size], dtype)
        del held[:size]
        return numbers.reshape((rows, width), order="F" if by_column else "C")

    # A matrix that is stored column by column has no whole row before its end.
    whole = take(count) if by_column else None
    for start in range(0, count, part_rows):
        size = min(part_rows, count - start)
        part = take(size) if whole is None else whole[start : start + size]
        yield _finite(path, part, start)
    next(chunks, None)  # an archive's checksum comes after its content


class MappedRows:
    """A matrix in a file, read a block at a time. Its pages stay in the system's cache alone."""

    def __init__(self, path: PathLike, widths: Sequence[int]) -> None:
        if is_stream(path):
            raise InputError(path, None, "vectors are mapped into memory, so give a plain file")
        try:
            with Path(path).open("rb") as file:
                self.shape, by_column, dtype = _read_header(path, file, widths)
                self._content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                start = file.tell()
        except OSError as error:
            raise unreadable(path, error) from None
        if len(self._content) < start + self.shape[0] * self.shape[1] * dtype.itemsize:
            raise InputError(path, None, _NOT_NPY)
        order: Any = "F" if by_column else "C"
        self._path = path
        self._matrix: Array = np.ndarray(self.shape, dtype, self._content, start, order=order)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        """A copy, of finite numbers."""
        block = np.array(self._matrix[rows], order="C")
        if hasattr(mmap, "MADV_DONTNEED"):
            self._content.madvise(mmap.MADV_DONTNEED)
        return _finite(self._path, block, rows.start or 0)


def describe_widths(widths: Sequence[int]) -> str:
    return "rows of " + (f"{' or '.join(map(str, widths))} numbers" if widths else "numbers")


def _finite(path: PathLike, part: Array, start: int) -> Array:
    if not (finite := np.isfinite(part).all(axis=1)).all():
        raise InputError(path, None, f"row {start + finite.argmin() + 1} holds NaN or infinity")
    return part


def _read_header(
    path: PathLike, file: IO[bytes], widths: Sequence[int]
) -> tuple[tuple[int, int], bool, np.dtype[Any]]:
    """One vector reads as one row. With no `widths`, any will do."""
    try:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, by_column, dtype = np.lib.format.read_array_header_2_0(file)
    except Exception:  # NumPy lets several kinds out of a damaged header
        raise InputError(path, None, _NOT_NPY) from None
    count, width = (1, 0, *shape)[-2:] if len(shape) != 1 else (1, *shape)
    is_wanted = width in widths if widths else width > 0
    if dtype.kind not in "fiu" or len(shape) > 2 or count < 0 or not is_wanted:
        found = f"{dtype} of shape {shape}"
        raise InputError(path, None, f"the model needs {describe_widths(widths)}, not {found}")
    return (count, width), by_column, dtype


def checked_rows(vectors: ArrayLike, widths: Sequence[int]) -> Array:
    """Vectors from a caller, as a matrix of numbers. With no `widths`, any will do."""
    wanted = f"the model needs {describe_widths(widths)}"
    try:
        rows = np.asarray(vectors)
        if rows.dtype == object and rows.ndim:  # as from a Series, with a vector in each cell
            rows = np.array((rows[:, 0] if rows.shape[1:] == (1,) else rows).tolist())
    except ValueError:
        raise UsageError(f"{wanted}, not uneven ones") from None
    if rows.shape == (0,):
        return np.zeros((0, widths[0] if widths else 1), np.float32)
    is_wanted = rows.ndim in (1, 2) and (rows.shape[-1] in widths if widths else rows.shape[-1] > 0)
    if rows.dtype.kind not in "fiu" or not is_wanted:
        raise UsageError(f"{wanted}, not {rows.dtype} of shape {rows.shape}")
    return rows if rows.ndim == 2 else rows[None]


def finite_rows(rows: Array) -> Array:
    if not np.isfinite(rows).all():
        raise UsageError("the vectors hold NaN or infinity")
    return rows
