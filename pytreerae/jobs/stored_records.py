"""The table that stored vectors were made from, so that a hit can show its own columns."""

from __future__ import annotations

import array
import json
import tempfile
import weakref
from collections.abc import Iterable
from typing import Any

from pytreerae.errors import Error


class StoredRecords:
    """A table's rows by their numbers. They wait in a temporary file, which has no name.

    Attributes:
        names: Those of all its columns, in the order in which they first came.
    """

    def __init__(self, records: Iterable[dict[str, Any]]) -> None:
        self.names: dict[str, None] = {}
        self._offsets = array.array("q")
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        end = 0
        try:
            for record in records:
                self.names.update(dict.fromkeys(record))
                self._offsets.append(end)
                end += self._file.write(json.dumps(record).encode() + b"\n")
            self._file.flush()
        except OSError as error:
            cause = f"the table cannot be kept in {tempfile.gettempdir()}: {error.strerror}"
            raise Error(f"{cause}; set TMPDIR") from None

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, row: int) -> dict[str, Any]:
        """A row's cells by name. One that it lacks, as a line of JSON may, is None."""
        self._file.seek(self._offsets[row])
        record: dict[str, Any] = self.names | json.loads(self._file.readline())
        return record
