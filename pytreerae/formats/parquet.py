"""Parquet files, read a batch of rows at a time by pyarrow."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pytreerae.errors import InputError
from pytreerae.formats.source import PathLike

NEEDS_PYARROW = "Parquet needs pyarrow; install the extra, pytreerae[parquet]"
_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20  # without a buffer, a whole group of rows is read at once


class ParquetTable:
    """A Parquet file. Its methods raise InputError if it is damaged, or pyarrow is absent.

    Args:
        path: What messages call it.
        file: Where it is.
    """

    def __init__(self, path: PathLike, file: Path) -> None:
        self._path = path
        self.file = file

    def names(self) -> list[str]:
        """The names of its columns."""
        with self._opened() as table:
            return list(table.schema_arrow.names)

    def rows(self, names: Sequence[str] | None) -> Iterator[tuple[Any, ...]]:
        """The values of these columns, or of all. Times and decimals come as text."""
        with self._opened() as table:
            distinct = None if names is None else list(dict.fromkeys(names))
            for batch in table.iter_batches(_BATCH_ROWS, columns=distinct, use_threads=False):
                columns = batch.columns if names is None else map(batch.column, names)
                yield from zip(*map(_values_of, columns), strict=True)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            import pyarrow
            import pyarrow.parquet
        except ImportError:
            raise InputError(self._path, None, NEEDS_PYARROW) from None
        try:
            # Given a name, pyarrow might take it for a remote file's address.
            with pyarrow.OSFile(os.fsencode(self.file)) as stream:
                yield pyarrow.parquet.ParquetFile(
                    stream, buffer_size=_BUFFER_BYTES, pre_buffer=False
                )
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            reason = str(error).strip().partition("\n")[0]
            cause = f"the Parquet file is cut short or damaged ({reason})"
            raise InputError(self._path, None, cause) from None


def _values_of(column: Any) -> list[Any]:
    from pyarrow import types

    kind = column.type
    is_time = types.is_timestamp(kind) or types.is_date(kind) or types.is_time(kind)
    if is_time or types.is_decimal(kind):  # Python has no type for nanoseconds
        column = column.cast("string")
    values: list[Any] = column.to_pylist()
    return values
