"""The native parser as a `ParserModel`. Each thread takes whole batches, and frees the GIL for
most of its work."""

from __future__ import annotations

import bisect
import collections
import contextlib
import itertools
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from pytreerae.formats.source import PathLike
from pytreerae.models.parser.model import Pipeline
from pytreerae.models.parsing import MOST_PARSED_WORDS, LongLines, is_too_long
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.threads import available_cores, use_threads

# Python's work is mostly for each distinct word of a batch, so a large one holds the GIL least.
_MOST_CHARACTERS, _FEWEST_CHARACTERS = 64_000, 2000

_Parsed = tuple[Columns, list[bool]]  # the trees, and whether each line was too long


@dataclass
class NativeParser:
    pipeline: Pipeline
    jobs: int | None
    _idle: list[Workspace] = field(default_factory=list)  # kept, since fresh pages are slow

    def scan(
        self,
        source: PathLike,
        lines: Iterator[str],
        skip_invalid: bool,
        part_size: int | None,
        advance: Callable[[int], object],
    ) -> Iterator[Columns]:
        long_lines, parts, size = LongLines(source, skip_invalid), [], 0
        if part_size == 1:
            parsed = (self._parse([line]) for line in lines)
        else:
            parsed = self._parse_in_threads(lines)
        for columns, too_long in parsed:
            long_lines.add(too_long)
            advance(len(too_long))
            parts.append(columns)
            size += len(columns.heads) + len(too_long)
            if part_size and size >= part_size:
                yield Columns.concatenate(parts)
                parts, size = [], 0
        long_lines.report()
        yield Columns.concatenate(parts)

    def split(self, paragraph: str) -> list[str]:
        return self.pipeline.tokenizer.split(paragraph)

    def _parse_in_threads(self, lines: Iterator[str]) -> Generator[_Parsed, None, None]:
        batches = _batches(lines, jobs := self.jobs or available_cores())
        first = list(itertools.islice(batches, 2))
        if jobs == 1 or len(first) < 2:
            yield from map(self._parse, itertools.chain(first, batches))
            return
        waiting = collections.deque[Future[_Parsed]]()
        with ThreadPoolExecutor(jobs) as pool:
            for batch in itertools.chain(first, batches):
                waiting.append(pool.submit(self._parse, batch))
                if len(waiting) > 2 * jobs:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _parse(self, lines: list[str]) -> _Parsed:
        too_long = np.array(list(map(is_too_long, lines)))
        with use_threads(1), self._workspace() as work:
            while True:
                kept = ["" if long else line for line, long in zip(lines, too_long, strict=True)]
                words = self.pipeline.tokenizer.words(kept, work)
                if not (found := np.diff(words.offsets) > MOST_PARSED_WORDS).any():
                    return self.pipeline.parse(words, work), too_long.tolist()
                too_long |= found

    @contextlib.contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        try:
            work = self._idle.pop()
        except IndexError:
            work = Workspace()
        yield work
        self._idle.append(work)


def _batches(lines: Iterator[str], jobs: int) -> Iterator[list[str]]:
    """A batch for each thread at a time, all of about one size, so that they finish together."""
    while True:
        held, ends = [], [0]
        for line in lines:
            held.append(line)
            ends.append(ends[-1] + len(line) + 1)
            if ends[-1] >= jobs * _MOST_CHARACTERS:
                break
        if not held:
            return
        count = min(jobs, 1 + ends[-1] // _FEWEST_CHARACTERS)
        cuts = {bisect.bisect_left(ends, ends[-1] * part / count) for part in range(count + 1)}
        yield from (held[start:end] for start, end in itertools.pairwise(sorted(cuts)))
