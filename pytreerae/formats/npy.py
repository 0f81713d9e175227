"""Sentence vectors as `.npy` files."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pytreerae.arrays import Array, Floats
from pytreerae.errors import InputError
from pytreerae.formats.output import atomic_write
from pytreerae.formats.source import PathLike, read_chunks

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


def scan_rows(path: PathLike, width: int, part_rows: int) -> Iterator[Array]:
    """A matrix of finite numbers with `width` columns, in parts. Only the last is short."""
    chunks = read_chunks(path)
    first = io.BytesIO(next(chunks, b""))
    shape, by_column, dtype = _read_header(path, first)
    count = shape[0] if len(shape) > 1 else 1
    if dtype.kind not in "fiu" or shape not in ((width,), (count, width)) or count < 0:
        found = f"{dtype} of shape {shape}"
        raise InputError(path, None, f"the model needs rows of {width} numbers, not {found}")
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
        if not (finite := np.isfinite(part).all(axis=1)).all():
            raise InputError(path, None, f"row {start + finite.argmin() + 1} holds NaN or infinity")
        yield part
    next(chunks, None)  # an archive's checksum comes after its content


def _read_header(path: PathLike, file: io.BytesIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    try:
        if np.lib.format.read_magic(file) == (1, 0):
            return np.lib.format.read_array_header_1_0(file)
        return np.lib.format.read_array_header_2_0(file)
    except Exception:  # NumPy lets several kinds out of a damaged header
        raise InputError(path, None, _NOT_NPY) from None
