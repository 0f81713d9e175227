"""Sentence vectors in `.npy` files, and in arrays that callers give."""

from __future__ import annotations

import contextlib
import io
import mmap
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytreerae.arrays import Array, Floats
from pytreerae.errors import Error, InputError, UsageError
from pytreerae.formats.output import atomic_write
from pytreerae.formats.source import PathLike, file_behind, is_stream, read_chunks, unreadable

_MAGIC = np.lib.format.MAGIC_PREFIX
_NOT_NPY = "not a whole .npy file of numbers, as `encode` writes"
_OFFSET = (
    "so an offset was added when they were stored, and all would seem alike; "
    "take it off first, as in `vectors.astype('float32') - 128` for uint8"
)
_OFFSET_SAMPLE_ROWS = 64
_LEAST_OFFSET_WIDTH = 16  # in fewer numbers, a mean near 128 may be chance


class _Header(NamedTuple):
    rows: int
    width: int
    order: Literal["C", "F"]
    dtype: np.dtype[Any]

    @property
    def row_bytes(self) -> int:
        return self.width * self.dtype.itemsize


def write_rows(path: PathLike, parts: Iterable[Floats], width: int) -> None:
    """Writes the parts as one float32 matrix, holding one of them in memory at a time."""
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
    """Reads a matrix from start to end.

    Args:
        path: A `.npy` file, which may be compressed or piped, or a `.npz` of one array.
        widths: The lengths that a row may have. With none, any will do.
        part_rows: The rows in each part. Only the last is shorter.

    Raises:
        InputError: The file is not one whole matrix of finite, signed numbers of such a width.
    """
    chunks = read_chunks(path)
    first_chunk = io.BytesIO(next(chunks, b""))
    header = _read_header(path, first_chunk, widths)
    held = bytearray(first_chunk.read())

    def hold(size: int) -> None:
        while len(held) < size and (chunk := next(chunks, b"")):
            held.extend(chunk)

    def take(rows: int, are_last: bool) -> Array:
        size = rows * header.row_bytes
        # Reading past the end also checks an archive's checksum, which follows its content.
        hold(size + len(_MAGIC) if are_last else size)
        if len(held) < size:
            raise InputError(path, None, _NOT_NPY)
        numbers = np.frombuffer(held[:size], header.dtype)
        del held[:size]
        if are_last:
            _refuse_rest(path, header, bytes(held[: len(_MAGIC)]))
        return numbers.reshape((rows, header.width), order=header.order)

    # A matrix that is stored column by column has no whole row before its end.
    whole = take(header.rows, are_last=True) if header.order == "F" or not header.rows else None
    for start in range(0, header.rows, part_rows):
        end = min(start + part_rows, header.rows)
        part = take(end - start, are_last=end == header.rows) if whole is None else whole[start:end]
        if start == 0:
            _refuse_offset(path, part)
        yield _finite(path, part, start)


class MappedRows:
    """A matrix in a file, read a block at a time. Its pages stay in the system's cache alone.

    Args:
        path: A `.npy` file. One that is compressed, or a `.npz` of one array, is first unpacked
            into a temporary file, which has no name and goes with this object.
        widths: The lengths that a row may have. With none, any will do.

    Attributes:
        matrix: The rows in place, which may hold NaN. What is read stays mapped until `release`.

    Raises:
        InputError: The file is not one whole matrix of signed numbers of such a width.
    """

    def __init__(self, path: PathLike, widths: Sequence[int]) -> None:
        if is_stream(path):
            raise InputError(path, None, "vectors are mapped into memory, so give a plain file")
        try:
            with _unpacked(path, widths) as file:
                header = _read_header(path, file, widths)
                start = file.tell()
                self._content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except OSError as error:
            raise unreadable(path, error) from None
        end = start + header.rows * header.row_bytes
        if len(self._content) < end:
            raise InputError(path, None, _NOT_NPY)
        _refuse_rest(path, header, self._content[end : end + len(_MAGIC)])
        self.shape = (header.rows, header.width)
        self._path = path
        self.matrix: Array = np.ndarray(
            self.shape, header.dtype, buffer=self._content, offset=start, order=header.order
        )
        _refuse_offset(path, self.matrix)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        """A copy of some rows. Raises InputError if they hold NaN or infinity."""
        block = np.array(self.matrix[rows], order="C")
        self.release()
        return _finite(self._path, block, rows.start or 0)

    def release(self) -> None:
        """Leaves the pages that have been read to the system's cache."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._content.madvise(mmap.MADV_DONTNEED)


def checked_rows(vectors: ArrayLike, widths: Sequence[int], remedy: str = "") -> Array:
    """Vectors from a caller, as a matrix. One vector is one row.

    Args:
        vectors: An array, a list of vectors, or a column with a vector in each cell.
        widths: The lengths that a row may have. With none, any will do.
        remedy: The end of the message for an array that is not such rows.

    Raises:
        UsageError: These are not rows of signed numbers of such a width.
    """
    wanted = f"the model needs {describe_widths(widths)}"
    try:
        rows = np.asarray(vectors)
        if rows.dtype == object and rows.ndim:
            cells = rows[:, 0] if rows.shape[1:] == (1,) else rows
            rows = np.array(cells.tolist())
    except ValueError:
        raise UsageError(f"{wanted}, not uneven ones") from None
    if rows.shape == (0,):
        return np.zeros((0, widths[0] if widths else 1), np.float32)
    if rows.dtype.name == "bfloat16":
        rows = rows.astype(np.float32)
    if not _is_matrix(rows.shape, rows.dtype, widths):
        raise UsageError(f"{wanted}, not {rows.dtype} of shape {rows.shape}{remedy}")
    rows = np.atleast_2d(rows)
    cause = _offset_in(rows)
    if cause:
        raise UsageError(cause)
    return rows


def finite_rows(rows: Array) -> Array:
    """The same rows. Raises UsageError if they hold NaN or infinity."""
    if not np.isfinite(rows).all():
        raise UsageError("the vectors hold NaN or infinity")
    return rows


def describe_widths(widths: Sequence[int]) -> str:
    """For a message, as in "rows of 384 or 768 numbers"."""
    return "rows of " + (f"{' or '.join(map(str, widths))} numbers" if widths else "numbers")


@contextlib.contextmanager
def _unpacked(path: PathLike, widths: Sequence[int]) -> Iterator[IO[bytes]]:
    """A plain file with the content of `path`, at its start."""
    with file_behind(path)[0].open("rb") as file:
        if file.read(len(_MAGIC)) == _MAGIC:
            file.seek(0)
            yield file
            return
    chunks = read_chunks(path)
    first_chunk = next(chunks, b"")
    _read_header(path, io.BytesIO(first_chunk), widths)  # a wrong file is not worth unpacking
    with tempfile.TemporaryFile() as file:
        try:
            file.write(first_chunk)
            file.writelines(chunks)
            file.seek(0)
        except OSError as error:
            cause = f"cannot be unpacked in {tempfile.gettempdir()}: {error.strerror}"
            raise Error(f"{path}: {cause}; set TMPDIR, or unpack it first") from None
        yield file


def _read_header(path: PathLike, file: IO[bytes], widths: Sequence[int]) -> _Header:
    """One vector reads as one row."""
    try:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, by_column, dtype = np.lib.format.read_array_header_2_0(file)
    except Exception:  # NumPy lets several kinds out of a damaged header
        raise InputError(path, None, _NOT_NPY) from None
    if not _is_matrix(shape, dtype, widths):
        found = f"{dtype} of shape {shape}"
        raise InputError(path, None, f"the model needs {describe_widths(widths)}, not {found}")
    rows = shape[0] if len(shape) == 2 else 1
    return _Header(rows=rows, width=shape[-1], order="F" if by_column else "C", dtype=dtype)


def _is_matrix(shape: tuple[int, ...], dtype: np.dtype[Any], widths: Sequence[int]) -> bool:
    if dtype.kind not in "fiu" or len(shape) not in (1, 2) or shape[0] < 0:
        return False
    return shape[-1] in widths if widths else shape[-1] > 0


def _refuse_rest(path: PathLike, header: _Header, rest: bytes) -> None:
    """`rest` is the start of whatever follows the matrix. `np.load` would pass over it."""
    if rest == _MAGIC:
        cause = (
            f"another array follows the first {header.rows:,} rows, as when np.save is called "
            "twice on one open file; join the arrays by np.concatenate, and save them once"
        )
        raise InputError(path, None, cause)
    if rest:
        cause = f"more follows the {header.rows:,} rows that its header names; save it again, whole"
        raise InputError(path, None, cause)


def _refuse_offset(path: PathLike, rows: Array) -> None:
    cause = _offset_in(rows)
    if cause:
        raise InputError(path, None, cause)


def _offset_in(rows: Array) -> str | None:
    """Why these rows seem to be shifted away from zero, if they do."""
    if rows.dtype.kind == "u":
        return f"the vectors are {rows.dtype}, which has no negative numbers, {_OFFSET}"
    sample = rows[:_OFFSET_SAMPLE_ROWS]
    if not len(sample) or sample.shape[1] < _LEAST_OFFSET_WIDTH:
        return None
    are_bytes = sample.min() >= 0 and sample.max() <= 255 and (sample == sample.round()).all()
    if are_bytes and (abs(sample.mean(axis=1, dtype=np.float64) - 128) < 16).all():
        return f"the vectors are whole numbers around 128, as from uint8, {_OFFSET}"
    return None


def _finite(path: PathLike, part: Array, first_row: int) -> Array:
    is_finite = np.isfinite(part).all(axis=1)
    if not is_finite.all():
        row = first_row + is_finite.argmin()
        raise InputError(path, None, f"row {row}, counting from 0, holds NaN or infinity")
    return part
