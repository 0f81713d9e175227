"""Parses kept on disk, by text and parser."""

from __future__ import annotations

import contextlib
import hashlib
import socket
import sqlite3
import time
import zlib
from collections.abc import Callable, Mapping, Sequence

from pytreerae.errors import warn
from pytreerae.formats.downloads import cache_folder
from pytreerae.models.udpipe.forks import no_fork

MOST_CACHE_BYTES = 1 << 30
_KEPT_SECONDS = 30 * 86400  # of a file that no host uses, as of a container that is gone

_SCHEMA = """
CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, used INTEGER, rows BLOB);
CREATE INDEX IF NOT EXISTS by_use ON parses (used);
"""
_EVICT = "DELETE FROM parses WHERE rowid IN (SELECT rowid FROM parses ORDER BY used LIMIT 64)"


class ParseCache:
    """Past `most_bytes`, drops what was used least recently. Processes may share it.

    Each host has a file of its own, since SQLite's locks may not hold over a network.
    It never fails its caller: on any trouble it warns once and holds nothing.
    """

    def __init__(self, parser_digest: bytes, most_bytes: int = MOST_CACHE_BYTES) -> None:
        host = hashlib.blake2b(socket.gethostname().encode(), digest_size=4).hexdigest()
        self.path = cache_folder() / f"parses-{host}.sqlite"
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

    def _make_room(self) -> None:
        """For this host's file. The first host takes over the one that all once shared."""
        folder = self.path.parent
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for other in folder.glob("parses-*.sqlite"):
            with contextlib.suppress(OSError):
                if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                    other.unlink()
        with contextlib.suppress(OSError):
            (folder / "parses.sqlite").rename(self.path)

    def _transact(self, action: Callable[[sqlite3.Connection], None]) -> None:
        if not self._usable:
            return
        try:
            if not self.path.exists():
                self._make_room()
            with (
                no_fork,
                contextlib.closing(sqlite3.connect(self.path, timeout=30)) as database,
                database,
            ):
                database.executescript(_SCHEMA)
                action(database)
        except (OSError, sqlite3.Error, zlib.error) as error:
            self._usable = False
            if not isinstance(error, (OSError, sqlite3.OperationalError)):
                with contextlib.suppress(OSError):
                    self.path.unlink()  # damaged, so the next run starts a new one
            warn(f"{self.path}: parsing without the cache: {error}")


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
