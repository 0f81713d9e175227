"""Parses kept on disk, by text and parser."""

from __future__ import annotations

import contextlib
import hashlib
import sqlite3
import time
import zlib
from collections.abc import Callable, Mapping, Sequence

from pytreerae.errors import warn
from pytreerae.formats.downloads import cache_folder

MOST_CACHE_BYTES = 1 << 30

_SCHEMA = """
CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, used INTEGER, rows BLOB);
CREATE INDEX IF NOT EXISTS by_use ON parses (used);
"""
_EVICT = "DELETE FROM parses WHERE rowid IN (SELECT rowid FROM parses ORDER BY used LIMIT 64)"


class ParseCache:
    """Past `most_bytes`, drops what was used least recently. Processes may share it.

    It never fails its caller: on any trouble it warns once and holds nothing.
    """

    def __init__(self, parser_digest: bytes, most_bytes: int = MOST_CACHE_BYTES) -> None:
        self._path = cache_folder() / "parses.sqlite"
        self._parser_digest = parser_digest
        self._most_bytes = most_bytes
        self._usable = True

    def get(self, lines: Sequence[str]) -> dict[str, str]:
        found, now = {}, time.time_ns()

        def look_up(database: sqlite3.Connection) -> None:
            for line in lines:
                key = self._key(line)
                row = database.execute("SELECT rows FROM parses WHERE key = ?", [key]).fetchone()
                if row:
                    found[line] = zlib.decompress(row[0]).decode()
                    database.execute("UPDATE parses SET used = ? WHERE key = ?", [now, key])

        self._transact(look_up)
        return found

    def put(self, parses: Mapping[str, str]) -> None:
        now = time.time_ns()
        rows = [(self._key(line), now, zlib.compress(p.encode())) for line, p in parses.items()]

        def store(database: sqlite3.Connection) -> None:
            database.executemany("INSERT OR REPLACE INTO parses VALUES (?, ?, ?)", rows)
            while _bytes_used(database) > self._most_bytes and database.execute(_EVICT).rowcount:
                pass

        self._transact(store)

    def _key(self, line: str) -> bytes:
        text = line.encode(errors="surrogatepass")
        return hashlib.blake2b(text, key=self._parser_digest, digest_size=16).digest()

    def _transact(self, action: Callable[[sqlite3.Connection], None]) -> None:
        if not self._usable:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with contextlib.closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                database.executescript(_SCHEMA)
                action(database)
        except (OSError, sqlite3.Error, zlib.error) as error:
            self._usable = False
            if not isinstance(error, (OSError, sqlite3.OperationalError)):
                with contextlib.suppress(OSError):
                    self._path.unlink()  # damaged, so the next run starts a new one
            warn(f"{self._path}: parsing without the cache: {error}")


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
