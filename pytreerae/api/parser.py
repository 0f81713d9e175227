"""The public parser, and the way from any kind of sentence to trees."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

from pytreerae.api.parser_training import NativeModel, is_native_name, train_native
from pytreerae.arrays import in_lists
from pytreerae.errors import InputError, UsageError
from pytreerae.formats.downloads import located
from pytreerae.formats.model_file import ModelFile, read_model_file, refusing_damage
from pytreerae.formats.output import check_writable
from pytreerae.formats.source import PathLike, unreadable
from pytreerae.models.parser.model import KIND
from pytreerae.models.parser.parser import NativeParser
from pytreerae.models.parsing import ParserModel, split_text
from pytreerae.models.udpipe.parser import MAGIC, UDPipeParser
from pytreerae.models.udpipe.trainer import train_udpipe
from pytreerae.nn.word_tables import Vectors
from pytreerae.progress import progress_bar
from pytreerae.text.attachment import ParseEvaluation, score_parses
from pytreerae.text.corpus import PART_SIZE, Columns, Corpus, columns_of, corpus_of, in_parts
from pytreerae.text.documents import is_document, text_of, tree_of
from pytreerae.text.rows import rows_of
from pytreerae.text.tree import Tree
from pytreerae.training.run import CHECKPOINT_SECONDS, start_run

# A tree, a string, or a document of spaCy or Stanza.
Sentence = Any


class Parser:
    """Tokenises, tags and parses sentences, with a native model or one of UDPipe 1.

    `path` defaults to `PYTREERAE_PARSER`, and may be a model that carries a parser. Long inputs are
    shared among `jobs` threads, or UDPipe processes (by default, one for each core). With `cache`,
    UDPipe's parses are kept in the user's cache folder, or in `PYTREERAE_CACHE`.
    """

    _native: NativeModel | None = None
    _path: str | None = None
    _model: ParserModel

    def __init__(
        self, path: PathLike | None = None, *, jobs: int | None = None, cache: bool = True
    ) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"jobs must be at least 1, not {jobs}")
        if (path := path or os.environ.get("PYTREERAE_PARSER") or None) is None:
            raise UsageError("give the path of a parser, or set PYTREERAE_PARSER")
        place = located(path)
        try:
            with place.open("rb") as stream:
                start = stream.read(len(MAGIC))
        except OSError as error:
            raise unreadable(path, error) from None
        self._path, self._jobs, self._cache = str(place.absolute()), jobs, cache
        if start == MAGIC:
            self._model = UDPipeParser(self._path, jobs, cache)
            return
        if start[8:9] != b"{":
            cause = "not a UDPipe 1 model (a .udpipe file), nor a native parser (.safetensors)"
            raise InputError(path, None, cause)
        file = read_model_file(place)
        with refusing_damage(path):
            if (own := file if file.kind == KIND else file.part(KIND)) is None:
                raise InputError(path, None, "this model is no parser, and carries none")
            self._open(own)

    def _open(self, file: ModelFile) -> None:
        self._native = NativeModel(file)
        self._model = NativeParser(self._native.pipeline, self._jobs)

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
        checkpoint: PathLike | None = None,
        resume: bool = False,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        comm: Any = None,
        sync_every: int | None = None,
        batch_factor: int | None = None,
        exchange_bits: int | None = None,
        threads: int | None = None,
        progress: bool = False,
        **settings: Any,
    ) -> Parser:
        """Trains a parser on a treebank, writes it to `path`, and opens it.

        A name in `.safetensors` gets the native parser, whose settings `pytreerae settings parse`
        lists. Any other gets UDPipe, which takes only `dev` and the strings of options for its
        three stages, and holds the GIL until it is done.
        """
        run_options = (
            checkpoint,
            resume,
            checkpoint_seconds,
            comm,
            sync_every,
            batch_factor,
            exchange_bits,
        )
        native_options = vectors is not None or checkpoint or comm is not None or settings
        if not is_native_name(path, bool(native_options), bool(tokenizer or tagger or parser)):
            train_udpipe(trees, path, dev, tokenizer, tagger, parser)
            return cls(path)
        with start_run(progress, threads, *run_options, settings.get("batch_size")) as run:
            run.group.from_leader(lambda: check_writable(path))
            model = train_native(trees, dev or None, vectors, settings, run)
            run.group.from_leader(lambda: model.save(path))
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._path is None and self._native:
            return parser_of, (self._native._file,)
        return functools.partial(Parser, jobs=self._jobs, cache=self._cache), (self._path,)

    def info(self) -> dict[str, Any]:
        """What the parser is, and for a native one, how it was trained."""
        return self._native.info() if self._native else {"kind": "udpipe"}

    def parse(self, lines: Iterable[str], *, progress: bool = False) -> Corpus:
        """One tree for each line, in order. A blank line gives an empty tree."""
        if isinstance(lines, (str, bytes)):
            raise TypeError("expected a sequence of lines; put a single sentence in a list")
        (columns,) = self._scan("<lines>", map(_checked, rows_of(lines)), False, progress, None)
        return corpus_of(columns)

    def split(self, text: str | Iterable[str]) -> Iterator[str]:
        """The sentences of running text, or of its lines. A blank line always ends one."""
        return split_text(self._model, text.split("\n") if isinstance(text, str) else rows_of(text))

    def evaluate(self, trees: Iterable[Tree]) -> ParseEvaluation:
        """Parses the text of each tree, and scores the result against that tree."""
        gold, texts = itertools.tee(tree for part in in_parts(trees) for tree in part)
        parts = self._scan("<trees>", (tree.text for tree in texts), False, False, PART_SIZE)
        return score_parses(zip(gold, (t for part in parts for t in corpus_of(part)), strict=True))

    def _with_jobs(self, jobs: int | None) -> Parser:
        other = Parser.__new__(Parser)
        vars(other).update(vars(self))
        if jobs and isinstance(self._model, NativeParser):
            other._model = dataclasses.replace(self._model, jobs=jobs)
        return other

    def _scan(
        self, source: PathLike, lines: Iterable[str], skip: bool, progress: bool, size: int | None
    ) -> Iterator[Columns]:
        with progress_bar("parsing", "lines", None, progress and size != 1) as bar:
            for part in self._model.scan(source, iter(lines), skip, size, bar.update):
                if self._native:
                    self._native._file.check_unchanged()
                yield part


def parser_of(file: ModelFile) -> Parser:
    """Pickles name this function."""
    parser = Parser.__new__(Parser)
    parser._jobs = None
    parser._open(file)
    return parser


def carried_parser(file: ModelFile) -> Parser | None:
    return None if (part := file.part(KIND)) is None else parser_of(part)


def carrying(file: ModelFile, parser: Parser | None) -> ModelFile:
    """The model's file, with the parser in it if that is a native one."""
    if parser and parser._native:
        parser._native._file.check_unchanged()
        file.put_part(KIND, parser._native._file)
    return file


def opened(parser: Parser | PathLike | None) -> Parser | None:
    return parser if isinstance(parser, Parser | None) else Parser(parser)


def as_trees(
    sentences: Iterable[Sentence], parser: Parser | None, threads: int | None, spaced: bool = False
) -> Corpus:
    """Single-spaced, unless they are to stay `spaced`. With a parser, a document is read as its
    text."""

    def is_text(sentence: Sentence) -> bool:
        return parser is not None and (isinstance(sentence, str) or is_document(sentence))

    parts = [sentences._columns] if isinstance(sentences, Corpus) else []
    for are_texts, run in itertools.groupby(() if parts else _several(sentences), is_text):
        if parser and are_texts:
            texts = (text if isinstance(text, str) else text_of(text) for text in run)
            parts.append(parser._with_jobs(threads).parse(texts)._columns)
        else:
            parts.append(columns_of(tree_of(tree) if is_document(tree) else tree for tree in run))
    columns = Columns.concatenate(parts)
    return corpus_of(columns if spaced else columns.single_spaced())


def as_parts(
    sentences: Iterable[Sentence], parser: Parser | None, threads: int | None, spaced: bool = False
) -> Iterator[Corpus]:
    """The same in parts of bounded size, read only as they are needed."""
    is_corpus = isinstance(sentences, Corpus)
    parts = in_parts(sentences) if is_corpus else in_lists(_several(sentences), PART_SIZE // 32)
    return (as_trees(part, parser, threads, spaced) for part in parts)


def is_sentence(given: object) -> bool:
    return isinstance(given, str | Tree) or is_document(given)


def _several(sentences: Iterable[Sentence]) -> Iterable[Sentence]:
    if is_sentence(sentences):
        raise TypeError("expected a sequence; put a single tree or sentence in a list")
    return rows_of(sentences)


def _checked(line: object) -> str:
    if not isinstance(line, str):
        raise TypeError(f"expected lines of text, not {type(line).__name__}")
    return line
