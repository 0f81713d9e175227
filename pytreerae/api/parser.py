"""The public parser."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

from pytreerae.api.saved import describe_file
from pytreerae.errors import UsageError
from pytreerae.formats.downloads import located
from pytreerae.formats.model_file import ModelFile, write_model_file
from pytreerae.formats.output import check_writable
from pytreerae.formats.source import PathLike
from pytreerae.models.udpipe.trainer import train_udpipe
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.parse.parser import TextParser
from pytreerae.tasks.parse.train import (
    describe_native,
    has_native_settings,
    is_native_name,
    redacts,
    train_native,
)
from pytreerae.text.attachment import ParseEvaluation, score_parses
from pytreerae.text.corpus import PART_SIZE, Corpus, corpus_of, in_parts
from pytreerae.text.rows import sentences_of
from pytreerae.text.tree import Tree
from pytreerae.training.run import RunOptions


class Parser:
    """Tokenises, tags and parses sentences, with a native model or one of UDPipe 1."""

    def __init__(
        self, path: PathLike | None = None, *, jobs: int | None = None, cache: bool = True
    ) -> None:
        """Opens a parser.

        Args:
            path: A parser, or a model that carries one. By default, `PYTREERAE_PARSER`.
            jobs: The threads, or UDPipe processes, for a long input; by default, one a core.
            cache: Whether UDPipe's parses are kept in the cache folder.

        Raises:
            InputError: The file cannot be read, or is no parser.
            UsageError: There is no path, or `jobs` is below 1.
        """
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}")
        path = path or os.environ.get("PYTREERAE_PARSER")
        if not path:
            raise UsageError("give the path of a parser, or set PYTREERAE_PARSER")
        self._parser = TextParser.open(path, jobs, cache)
        reopen = functools.partial(Parser, jobs=jobs, cache=cache)
        self._pickled: tuple[Any, ...] = reopen, (str(located(path).absolute()),)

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
        vectors: Vectors = None,
        **options: Any,
    ) -> Parser:
        """Trains a parser on a treebank, and writes it.

        Args:
            trees: The treebank.
            path: A name in `.safetensors` gets the native parser. Any other gets UDPipe, which
                holds the GIL until it is done.
            dev: Trees to score after each epoch.
            tokenizer: UDPipe's options for that stage.
            tagger: The same.
            parser: The same.
            vectors: For the native parser, word vectors or their file.
            **options: For the native parser, the settings that `pytreerae settings parse` lists,
                and the options of a run, as for `TreeRAE.train`. UDPipe takes only `redact`.

        Returns:
            The parser, opened from `path`.

        Raises:
            UsageError: An option is of the other kind of parser, or is out of range.
        """
        run_options, settings = RunOptions.split(options)
        uses_loop = bool(run_options.checkpoint) or run_options.comm is not None
        is_native = is_native_name(
            path,
            has_native_options=uses_loop or vectors is not None or has_native_settings(settings),
            has_udpipe_options=bool(tokenizer or tagger or parser),
        )
        if not is_native:
            train_udpipe(trees, path, dev, tokenizer, tagger, parser, redact=redacts(settings))
            return cls(path)
        with run_options.start() as run:
            run.group.from_leader(lambda: check_writable(path))
            file = train_native(trees, dev=dev or None, vectors=vectors, settings=settings, run=run)
            run.group.from_leader(lambda: write_model_file(file, path))
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._pickled

    def info(self) -> dict[str, Any]:
        """Says what the parser is, and for a native one, how it was trained.

        Returns:
            Plain data, as `pytreerae info --json` prints it.
        """
        if self._parser.file is None:
            return {"kind": "udpipe"}
        facts, settings = describe_native(self._parser.file)
        return describe_file(self._parser.file, facts, settings)

    def parse(self, lines: Iterable[str], *, progress: bool = False) -> Corpus:
        """Parses each line as one sentence.

        Args:
            lines: The sentences. A blank or missing one gives an empty tree.
            progress: Whether to show progress on standard error.

        Returns:
            A tree for each line, in order.

        Raises:
            InputError: A line has more than 5,000 words.
        """
        if isinstance(lines, str | bytes):
            raise TypeError("expected a sequence of lines; put a single sentence in a list")
        return corpus_of(self._parser.parse(map(_checked, sentences_of(lines)), progress))

    def split(self, text: str | Iterable[str]) -> Iterator[str]:
        """Cuts running text into sentences. A blank line always ends one.

        Args:
            text: The text, or its lines.

        Returns:
            The sentences, as they are found.
        """
        return self._parser.split(text.split("\n") if isinstance(text, str) else sentences_of(text))

    def evaluate(self, trees: Iterable[Tree]) -> ParseEvaluation:
        """Parses the text of each tree, and scores the result against that tree.

        Args:
            trees: The gold trees.

        Returns:
            The scores.
        """
        gold, sources = itertools.tee(tree for part in in_parts(trees) for tree in part)
        parts = self._parser.scan("<trees>", (tree.text for tree in sources), part_size=PART_SIZE)
        parsed = (tree for part in parts for tree in corpus_of(part))
        return score_parses(zip(gold, parsed, strict=True))


def public_parser(text_parser: TextParser) -> Parser:
    """The public face of a parser. Only a native one can then be pickled."""
    parser = Parser.__new__(Parser)
    parser._parser = text_parser
    parser._pickled = parser_of, (text_parser.file,)
    return parser


def parser_of(file: ModelFile) -> Parser:
    """A native parser. Pickles name this function."""
    return public_parser(TextParser.from_file(file))


def text_parser_of(parser: Parser | PathLike | None) -> TextParser | None:
    """What does the work of a parser that a caller gave, or named."""
    if parser is None:
        return None
    return parser._parser if isinstance(parser, Parser) else TextParser.open(parser)


def _checked(line: object) -> str:
    if not isinstance(line, str):
        raise TypeError(f"expected lines of text, not {type(line).__name__}")
    return line
