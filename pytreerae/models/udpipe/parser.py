"""UDPipe as a `ParserModel`, with its cache and its processes."""

import collections
import contextlib
import hashlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from pytreerae.formats.conllu import EMPTY_SENTENCE, scan_conllu
from pytreerae.formats.source import PathLike
from pytreerae.lazy import cached_property
from pytreerae.models.parsing import LongLines
from pytreerae.models.udpipe.cache import ParseCache
from pytreerae.models.udpipe.engine import Engine
from pytreerae.models.udpipe.pool import EnginePool
from pytreerae.text.corpus import Columns
from pytreerae.threads import available_cores

MAGIC = b"\x12morphodita_parsito"
_WINDOW_LINES = 512  # looked up in the cache, and stored in it, together
_TASK_LINES = 32
_FEWEST_LINES_FOR_POOL = 64  # fewer are parsed before a process could load the model

_Parses = list[str | None]


class UDPipeParser:
    def __init__(self, path: str, jobs: int | None, cache: bool) -> None:
        self._path, self._jobs, self._cache = path, jobs, cache

    def scan(
        self,
        source: PathLike,
        lines: Iterator[str],
        skip_invalid: bool,
        part_size: int | None,
        advance: Callable[[int], object],
    ) -> Iterator[Columns]:
        def blocks() -> Iterator[bytes]:
            long_lines = LongLines(source, skip_invalid)
            for parses in self._windows(lines, one_by_one=part_size == 1):
                long_lines.add([rows is None for rows in parses])
                advance(len(parses))
                yield "".join(f"{rows}\n" if rows else EMPTY_SENTENCE for rows in parses).encode()
            long_lines.report()

        return scan_conllu(f"the output of {self._path}", blocks(), skip_invalid, part_size)

    def split(self, paragraph: str) -> list[str]:
        return self._engine.split(paragraph)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._path)

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(Path(self._path).read_bytes()).digest()

    def _windows(self, lines: Iterator[str], one_by_one: bool) -> Iterator[_Parses]:
        """The parses, a window at a time. The next window is queued while this one is awaited."""
        cache = ParseCache(self._digest) if self._cache else None
        jobs = self._jobs or available_cores()
        size = 1 if one_by_one else max(_WINDOW_LINES, 2 * jobs * _TASK_LINES)
        waiting = collections.deque[
            tuple[list[str], dict[str, str], list[str], Iterator[_Parses]]
        ]()
        with contextlib.closing(EnginePool(self._path, jobs)) as pool:
            is_pooled = False
            while (window := list(itertools.islice(lines, size))) or waiting:
                if window:
                    known = cache.get(window) if cache else {}
                    new = [line for line in dict.fromkeys(window) if line not in known]
                    is_pooled |= jobs > 1 and len(new) >= _FEWEST_LINES_FOR_POOL
                    tasks = [new[i : i + _TASK_LINES] for i in range(0, len(new), _TASK_LINES)]
                    done = pool.map(tasks) if is_pooled else (self._engine.parse(t) for t in tasks)
                    waiting.append((window, known, new, done))
                if len(waiting) > 1 or one_by_one or not window:
                    window, known, new, done = waiting.popleft()
                    parses = zip(new, itertools.chain.from_iterable(done), strict=True)
                    found = {line: rows for line, rows in parses if rows is not None}
                    if cache and found:
                        cache.put(found)
                    yield [known.get(line, found.get(line)) for line in window]
