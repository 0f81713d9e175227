"""The native parser as a `ParserModel`. Each thread takes whole batches, and frees the GIL for
most of its work."""

from __future__ import annotations

import bisect
import collections
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytreerae.formats.source import PathLike
from pytreerae.models.parser.model import Pipeline
from pytreerae.models.parsing import MOST_PARSED_WORDS, LongLines, is_too_long
from pytreerae.text.corpus import Columns
from pytreerae.threads import available_cores, use_threads

# Of a batch. A large one has fewer distinct forms for its size, and more sentences of like length.
_MOST_CHARACTERS = 64_000
_FEWEST_CHARACTERS = 4000


class _Parsed(NamedTuple):
    trees: Columns
    too_long: list[bool]  # for each line


@dataclass
class NativeParser:
    """Parses on `jobs` threads, or with None, on one for each core."""

    pipeline: Pipeline
    jobs: int | None

    def scan(
        self,
        source: PathLike,
        lines: Iterator[str],
        skip_invalid: bool,
        part_size: int | None,
        advance: Callable[[int], object],
    ) -> Iterator[Columns]:
        """See `ParserModel.scan`."""
        batches: Iterator[_Parsed]
        if part_size == 1:
            batches = (self._parse([line]) for line in lines)
        else:
            batches = self._parse_in_threads(lines)

        long_lines = LongLines(source, skip_invalid)
        held: list[Columns] = []
        size = 0
        for trees, too_long in batches:
            long_lines.add(too_long)
            advance(len(too_long))
            held.append(trees)
            size += len(trees.heads) + len(too_long)
            if part_size and size >= part_size:
                yield Columns.concatenate(held)
                held = []
                size = 0
        long_lines.report()
        yield Columns.concatenate(held)

    def split(self, paragraph: str) -> list[str]:
        """See `ParserModel.split`."""
        return self.pipeline.tokenizer.split(paragraph)

    def _parse_in_threads(self, lines: Iterator[str]) -> Iterator[_Parsed]:
        jobs = self.jobs or available_cores()
        later = _batches(lines, jobs)
        first = list(itertools.islice(later, 2))
        batches = itertools.chain(first, later)
        if jobs == 1 or len(first) < 2:
            yield from map(self._parse, batches)
            return
        waiting = collections.deque[Future[_Parsed]]()
        with ThreadPoolExecutor(jobs) as pool:
            for batch in batches:
                waiting.append(pool.submit(self._parse, batch))
                if len(waiting) > 2 * jobs:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _parse(self, lines: list[str]) -> _Parsed:
        """A line that is too long is parsed as a blank one."""
        too_long = np.array(list(map(is_too_long, lines)))
        with use_threads(1):
            while True:
                kept = ["" if long else line for line, long in zip(lines, too_long, strict=True)]
                words = self.pipeline.tokenizer.words(kept)
                # Some lines show their length only once they are cut.
                has_too_many = words.offsets[1:] - words.offsets[:-1] > MOST_PARSED_WORDS
                if not has_too_many.any():
                    return _Parsed(self.pipeline.parse(words), too_long.tolist())
                too_long |= has_too_many


def _batches(lines: Iterator[str], jobs: int) -> Iterator[list[str]]:
    """A batch for each thread at a time, all of about one size, so that they finish together."""
    while True:
        held = []
        ends = [0]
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
