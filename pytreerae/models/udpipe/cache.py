"""Parses kept on disk, by text and parser.

Past 1 GiB, the least recently used go. Each host has its own file, since SQLite is unsafe across a
network, and one unused for 30 days is removed.
"""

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
_OWNER_ONLY = 0o600

_SCHEMA = """
CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, used INTEGER, rows BLOB);
CREATE INDEX IF NOT EXISTS by_use ON parses (used);
"""
_EVICT = "DELETE FROM parses WHERE rowid IN (SELECT rowid FROM parses ORDER BY used LIMIT 64)"


class ParseCache:
    """Past `most_bytes`, drops what was used least recently. Processes may share it.

    Each host has a file of its own, since SQLite's locks may not hold over a network. A parse
    holds its sentence, so only the file's owner may read it. The cache never fails its caller: on
    any trouble it warns once and holds nothing.

    Args:
        parser_digest: Tells the parser's model from others, whose parses share the file.
        most_bytes: The size past which parses are dropped.
    """

    def __init__(self, parser_digest: bytes, most_bytes: int = MOST_CACHE_BYTES) -> None:
        host = hashlib.blake2b(socket.gethostname().encode(), digest_size=4).hexdigest()
        self.path = cache_folder() / f"parses-{host}.sqlite"
        self._parser_digest = parser_digest
        self._most_bytes = most_bytes
        self._usable = True
        self._is_prepared = False

    def get(self, lines: Sequence[str]) -> dict[str, str]:
        """The CoNLL-U rows of those lines that the cache has, by line."""
        found = {}
        now = time.time_ns()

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
        """Stores the CoNLL-U rows of each line."""
        now = time.time_ns()
        records = [
            (self._key(line), now, zlib.compress(rows.encode())) for line, rows in parses.items()
        ]

        def store(database: sqlite3.Connection) -> None:
            database.executemany("INSERT OR REPLACE INTO parses VALUES (?, ?, ?)", records)
            while _bytes_used(database) > self._most_bytes:
                if not database.execute(_EVICT).rowcount:
                    break

        self._transact(store)

    def _key(self, line: str) -> bytes:
        text = line.encode(errors="surrogatepass")
        return hashlib.blake2b(text, key=self._parser_digest, digest_size=16).digest()

    def _make_room(self) -> None:
        """Makes the folder, and removes the files that no host has used for long."""
        folder = self.path.parent
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        for other in folder.glob("parses*.sqlite"):
            with contextlib.suppress(OSError):
                if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                    other.unlink()

    def _prepare(self) -> None:
        """Leaves this host's file in place, and it and all others closed to other users."""
        if not self.path.exists():
            self._make_room()
            # SQLite would make it readable by all. It gives its journal the mode of this file.
            self.path.touch(_OWNER_ONLY)
        self.path.chmod(_OWNER_ONLY)  # no text goes into a file that cannot be closed
        for other in self.path.parent.glob("parses*.sqlite*"):  # journals too
            with contextlib.suppress(OSError):  # it is another user's, or gone
                other.chmod(_OWNER_ONLY)
        self._is_prepared = True

    def _transact(self, action: Callable[[sqlite3.Connection], None]) -> None:
        if not self._usable:
            return
        try:
            with no_fork:
                if not (self._is_prepared and self.path.exists()):
                    self._prepare()
                with contextlib.closing(sqlite3.connect(self.path, timeout=30)) as database:
                    database.executescript(_SCHEMA)
                    action(database)
                    database.commit()
        except (OSError, sqlite3.Error, zlib.error) as error:
            self._usable = False
            if not isinstance(error, (OSError, sqlite3.OperationalError)):
                with contextlib.suppress(OSError):
                    self.path.unlink()  # damaged, so the next run starts a new one
            warn(f"{self.path}: parsing without the cache: {error}")


def _bytes_used(database: sqlite3.Connection) -> int:
    def pragma(name: str) -> int:
        return int(database.execute(f"PRAGMA {name}").fetchone()[0])

    return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size")
