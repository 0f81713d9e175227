"""UDPipe as a `ParserModel`, with its cache and its processes."""

import contextlib
import hashlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pytreerae.arrays import in_lists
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

_Parses = list[str | None]  # each line's CoNLL-U rows, or None if it is too long


class _Window(NamedTuple):
    """Consecutive lines whose parsing has been queued."""

    lines: list[str]
    cached: dict[str, str]
    new_lines: list[str]  # the others, each once
    results: Iterator[_Parses]  # of the new lines, a task at a time

    def finish(self, cache: ParseCache | None) -> _Parses:
        """Waits for the parses of all its lines, and stores the new ones."""
        results = zip(self.new_lines, itertools.chain.from_iterable(self.results), strict=True)
        parsed = {line: rows for line, rows in results if rows is not None}
        if cache and parsed:
            cache.put(parsed)
        known = parsed | self.cached
        return [known.get(line) for line in self.lines]


class UDPipeParser:
    """A `ParserModel` that runs UDPipe. The model is loaded when it is first needed.

    Args:
        path: The model's file.
        jobs: The most processes to parse in, or None for one to a core.
        cache: Whether parses are looked up and kept on disk.
    """

    def __init__(self, path: str, jobs: int | None, cache: bool) -> None:
        self._path = path
        self._jobs = jobs
        self._cache = cache

    def scan(
        self,
        source: PathLike,
        lines: Iterator[str],
        skip_invalid: bool,
        part_size: int | None,
        advance: Callable[[int], object],
    ) -> Iterator[Columns]:
        """The trees of the lines, as `ParserModel.scan` describes."""

        def blocks() -> Iterator[bytes]:
            long_lines = LongLines(source, skip_invalid)
            for parses in self._windows(lines, one_by_one=part_size == 1):
                long_lines.add([rows is None for rows in parses])
                advance(len(parses))
                yield "".join(f"{rows}\n" if rows else EMPTY_SENTENCE for rows in parses).encode()
            long_lines.report()

        return scan_conllu(f"the output of {self._path}", blocks(), skip_invalid, part_size)

    def split(self, paragraph: str) -> list[str]:
        """The sentences of a paragraph."""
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
        with contextlib.closing(EnginePool(self._path, jobs)) as pool:
            is_pooled = False
            previous = None
            for window_lines in in_lists(lines, size):
                cached = cache.get(window_lines) if cache else {}
                new_lines = [line for line in dict.fromkeys(window_lines) if line not in cached]
                is_pooled |= jobs > 1 and len(new_lines) >= _FEWEST_LINES_FOR_POOL
                tasks = in_lists(new_lines, _TASK_LINES)
                results = pool.map(tasks) if is_pooled else self._parse_here(tasks)
                window = _Window(window_lines, cached, new_lines, results)
                if one_by_one:
                    yield window.finish(cache)
                    continue
                if previous:
                    yield previous.finish(cache)
                previous = window
            if previous:
                yield previous.finish(cache)

    def _parse_here(self, tasks: Iterator[list[str]]) -> Iterator[_Parses]:
        """In this process, which loads the model only if there is a task."""
        for task in tasks:
            yield self._engine.parse(task)
