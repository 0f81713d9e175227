"""The public parser."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from pytreerae.errors import InputError, UsageError
from pytreerae.formats.downloads import located
from pytreerae.formats.source import PathLike, unreadable
from pytreerae.models.parsing import ParserModel, split_text
from pytreerae.models.udpipe.parser import MAGIC, UDPipeParser
from pytreerae.models.udpipe.trainer import train_udpipe
from pytreerae.progress import progress_bar
from pytreerae.text.corpus import Columns, Corpus, corpus_of
from pytreerae.text.rows import rows_of
from pytreerae.text.tree import Tree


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
                if file.read(len(MAGIC)) != MAGIC:
                    raise InputError(path, None, "not a UDPipe 1 model (a .udpipe file)")
        except OSError as error:
            raise unreadable(path, error) from None
        self._path, self._jobs, self._cache = str(place.absolute()), jobs, cache
        self._model: ParserModel = UDPipeParser(self._path, jobs, cache)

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
        (columns,) = self._scan("<lines>", map(_checked, rows_of(lines)), False, progress, None)
        return corpus_of(columns)

    def split(self, text: str | Iterable[str]) -> Iterator[str]:
        """The sentences of running text, or of its lines. A blank line always ends one."""
        return split_text(self._model, text.split("\n") if isinstance(text, str) else rows_of(text))

    def _scan(
        self, source: PathLike, lines: Iterable[str], skip: bool, progress: bool, size: int | None
    ) -> Iterator[Columns]:
        with progress_bar("parsing", "lines", None, progress and size != 1) as bar:
            yield from self._model.scan(source, iter(lines), skip, size, bar.update)


def _checked(line: object) -> str:
    if not isinstance(line, str):
        raise TypeError(f"expected lines of text, not {type(line).__name__}")
    return line
