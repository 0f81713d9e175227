"""The public parser."""

from __future__ import annotations

import collections
import contextlib
import functools
import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pytreerae.errors import InputError, UsageError, argument
from pytreerae.formats.conllu import EMPTY_SENTENCE, scan_conllu
from pytreerae.formats.decoding import report_skipped
from pytreerae.formats.downloads import located
from pytreerae.formats.source import PathLike, unreadable
from pytreerae.lazy import cached_property
from pytreerae.models.udpipe.cache import ParseCache
from pytreerae.models.udpipe.engine import MOST_PARSED_CHARACTERS, MOST_PARSED_WORDS, Engine
from pytreerae.models.udpipe.pool import EnginePool
from pytreerae.models.udpipe.trainer import train_udpipe
from pytreerae.progress import progress_bar
from pytreerae.text.corpus import Columns, Corpus, corpus_of
from pytreerae.text.tree import Tree
from pytreerae.threads import available_cores

_MAGIC = b"\x12morphodita_parsito"
_WINDOW_LINES = 512  # looked up in the cache, and stored in it, together
_TASK_LINES = 32
_SPLIT_CHARACTERS = 50_000  # of a paragraph, split at once
_LINE_PIECE = re.compile(rf".{{1,{_SPLIT_CHARACTERS}}}(?: |\Z)|.{{{_SPLIT_CHARACTERS}}}", re.S)
_FEWEST_LINES_FOR_POOL = 64  # fewer are parsed before a process could load the model

_Tasks = list[tuple[list[str], Future[list[str | None]]]]


class Parser:
    """Tokenises, tags and parses sentences with a UDPipe 1 model.

    Long inputs are shared among `jobs` processes (by default, one for each core). With `cache`,
    parses are kept in the user's cache folder, or in `PYTREERAE_CACHE`.
    """

    def __init__(self, path: PathLike, *, jobs: int | None = None, cache: bool = True) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}")
        place = located(path)
        try:
            with place.open("rb") as file:
                if file.read(len(_MAGIC)) != _MAGIC:
                    raise InputError(path, None, "not a UDPipe 1 model (a .udpipe file)")
        except OSError as error:
            raise unreadable(path, error) from None
        self._path, self._jobs, self._cache = str(place.absolute()), jobs, cache

    @classmethod
    def train(
        cls,
        trees: Iterable[Tree],
        path: PathLike,
        *,
        dev: Iterable[Tree] = (),
        tokenizer: str = "",
        tagger: str = "",
        parser: str = "",
    ) -> Parser:
        """Trains a UDPipe model on a treebank, writes it to `path`, and opens it.

        The strings are UDPipe's options for each stage. It holds the GIL until it is done.
        """
        train_udpipe(trees, path, dev, tokenizer, tagger, parser)
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Parser, jobs=self._jobs, cache=self._cache), (self._path,)

    def parse(self, lines: Iterable[str], *, progress: bool = False) -> Corpus:
        """One tree for each line, in order. A blank line gives an empty tree."""
        if isinstance(lines, (str, bytes)):
            raise TypeError("expected a sequence of lines; put a single sentence in a list")
        (columns,) = self._scan("<lines>", lines, False, progress, None)
        return corpus_of(columns)

    def split(self, text: str | Iterable[str]) -> Iterator[str]:
        """The sentences of running text, or of its lines. A blank line always ends one."""
        held, size = list[str](), 0
        lines = text.split("\n") if isinstance(text, str) else text
        pieces = (piece for line in lines for piece in _LINE_PIECE.findall(line) or [""])
        for line in itertools.chain(pieces, [""]):
            held.append(line)
            size += len(line)
            if not line.strip() or size > _SPLIT_CHARACTERS:
                sentences = self._engine.split(" ".join(held))
                # In mid-paragraph, the last sentence may go on in the next line.
                goes_on = line.strip() and sentences and len(sentences[-1]) < _SPLIT_CHARACTERS
                held, size = [sentences.pop()] if goes_on else [], 0
                yield from sentences

    def _scan(
        self,
        source: PathLike,
        lines: Iterable[str],
        skip_invalid: bool,
        progress: bool,
        part_size: int | None,
    ) -> Iterator[Columns]:
        """The trees in parts, as `scan_conllu` gives them. `source` names the lines in errors."""
        one_by_one = part_size == 1
        with progress_bar("parsing", "lines", None, progress and not one_by_one) as bar:
            blocks = _as_blocks(source, self._parse_all(iter(lines), bar, one_by_one), skip_invalid)
            yield from scan_conllu(f"the output of {self._path}", blocks, skip_invalid, part_size)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._path)

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(Path(self._path).read_bytes()).digest()

    def _parse_here(self, lines: Sequence[str]) -> Future[list[str | None]]:
        done: Future[list[str | None]] = Future()
        done.set_result(self._engine.parse(lines))
        return done

    def _parse_all(
        self, lines: Iterator[str], bar: tqdm[Any], one_by_one: bool
    ) -> Iterator[list[str | None]]:
        """The parses, a window at a time. The next window is queued while this one is awaited."""
        cache = ParseCache(self._digest) if self._cache else None
        jobs = self._jobs or available_cores()
        size = 1 if one_by_one else max(_WINDOW_LINES, 2 * jobs * _TASK_LINES)
        waiting: collections.deque[tuple[list[str], dict[str, str], _Tasks]] = collections.deque()
        with contextlib.closing(EnginePool(self._path, jobs)) as pool:
            submit = self._parse_here
            while (window := list(itertools.islice(lines, size))) or waiting:
                if window:
                    if wrong := {type(line) for line in window if not isinstance(line, str)}:
                        raise TypeError(f"expected lines of text, not {wrong.pop().__name__}")
                    known = cache.get(window) if cache else {}
                    new = [line for line in dict.fromkeys(window) if line not in known]
                    if jobs > 1 and len(new) >= _FEWEST_LINES_FOR_POOL:
                        submit = pool.submit
                    groups = [new[i : i + _TASK_LINES] for i in range(0, len(new), _TASK_LINES)]
                    waiting.append((window, known, [(group, submit(group)) for group in groups]))
                if len(waiting) > 1 or one_by_one or not window:
                    yield _collect(*waiting.popleft(), cache, bar)


def _collect(
    window: list[str],
    known: dict[str, str],
    tasks: _Tasks,
    cache: ParseCache | None,
    bar: tqdm[Any],
) -> list[str | None]:
    new = {}
    for group, future in tasks:
        parses = zip(group, future.result(), strict=True)
        new.update({line: rows for line, rows in parses if rows is not None})
    if cache and new:
        cache.put(new)
    bar.update(len(window))
    return [known.get(line, new.get(line)) for line in window]


def _as_blocks(
    source: PathLike, windows: Iterable[list[str | None]], skip_invalid: bool
) -> Iterator[bytes]:
    limits = f"{MOST_PARSED_WORDS:,} words or {MOST_PARSED_CHARACTERS:,} characters"
    cause = f"the line has more than {limits}"
    too_long, line = [], 0
    for parses in windows:
        too_long += [line + index for index, rows in enumerate(parses, 1) if rows is None]
        if too_long and not skip_invalid:
            remedy = f"put one sentence on a line, or pass {argument('skip_invalid', True)}"
            raise InputError(source, too_long[0], f"{cause}; {remedy}")
        line += len(parses)
        yield "".join(f"{rows}\n" if rows else EMPTY_SENTENCE for rows in parses).encode()
    if too_long:
        report_skipped(source, len(too_long), too_long[0], cause)
