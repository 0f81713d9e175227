"""Sentence vectors as `.npy` files."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pytreerae.arrays import Array, Floats
from pytreerae.errors import InputError
from pytreerae.formats.output import draft_of
from pytreerae.formats.source import PathLike, read_chunks, unreadable

_MAGIC = b"\x93NUMPY"


def write_rows(path: PathLike, parts: Iterable[Floats], width: int) -> None:
    """Writes the parts as one matrix, holding one of them in memory at a time."""
    with draft_of(path) as draft, draft.open("wb") as file:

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


def read_rows(path: PathLike, width: int) -> Array:
    """A matrix of finite numbers with `width` columns, memory-mapped if it is a plain file."""
    try:
        if _is_plain_npy(path):
            rows = np.load(path, mmap_mode="r")
        else:
            rows = np.lib.format.read_array(io.BytesIO(b"".join(read_chunks(path))))
    except InputError:
        raise
    except OSError as error:
        raise unreadable(path, error) from None
    except Exception:  # NumPy lets several kinds out of a damaged header
        raise InputError(
            path, None, "not a whole .npy file of numbers, as `encode` writes"
        ) from None
    rows = np.atleast_2d(rows)
    if rows.dtype.kind not in "fiu" or rows.shape[1:] != (width,):
        found = f"{rows.dtype} of shape {rows.shape}"
        raise InputError(path, None, f"the model needs rows of {width} numbers, not {found}")
    step = 4096
    for start in range(0, len(rows), step):
        finite = np.isfinite(rows[start : start + step]).all(axis=1)
        if not finite.all():
            raise InputError(path, None, f"row {start + finite.argmin() + 1} holds NaN or infinity")
    checked: Array = rows
    return checked


def _is_plain_npy(path: PathLike) -> bool:
    if os.fspath(path) == "-" or not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC
