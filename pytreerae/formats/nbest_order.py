"""Sorting an n-best list on disk, since one may outgrow memory and fairseq's are out of order."""

from __future__ import annotations

import contextlib
import marshal
import sqlite3
from collections.abc import Iterable, Iterator

from pytreerae.errors import Error
from pytreerae.formats.nbest import NBestEntry


def sorted_by_id(entries: Iterable[NBestEntry]) -> Iterator[NBestEntry]:
    """Entries of one id keep their order. All are read before the first is given."""
    rows = ((entry.id, marshal.dumps(vars(entry))) for entry in entries)
    try:
        # With no name, SQLite uses a file of its own, which vanishes however the process ends.
        with contextlib.closing(sqlite3.connect("")) as database:
            database.executescript("CREATE TABLE list (id, entry); CREATE INDEX ids ON list (id)")
            database.executemany("INSERT INTO list VALUES (?, ?)", rows)
            for (entry,) in database.execute("SELECT entry FROM list ORDER BY id, rowid"):
                yield NBestEntry(**marshal.loads(entry))
    except sqlite3.Error as error:
        raise Error(f"the list cannot be sorted in the temporary folder: {error}") from None
