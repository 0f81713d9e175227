"""Sentences from any input: CoNLL-U as it is, and lines or a table's texts through the parser."""

from __future__ import annotations

import collections
import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from pytreerae.api.loading import load_as
from pytreerae.api.parser import Parser, public_parser
from pytreerae.api.saved import parser_in
from pytreerae.errors import InputError, UsageError, argument, warn
from pytreerae.formats.conllu import scan_conllu
from pytreerae.formats.decoding import read_blocks
from pytreerae.formats.lines import check_length
from pytreerae.formats.pair_labels import LabelledPair, read_pairs
from pytreerae.formats.sentence_files import SentenceFile
from pytreerae.formats.source import PathLike, is_typed
from pytreerae.formats.table import FullRow, TableRow, scan_table
from pytreerae.jobs.turns import Turns
from pytreerae.lazy import cached_property
from pytreerae.tasks.parse.parser import TextParser
from pytreerae.text.attachment import ParseEvaluation
from pytreerae.text.corpus import PART_SIZE, Columns, Corpus, Strings, columns_of, corpus_of
from pytreerae.text.sentences import Sentences
from pytreerae.text.spilled_trees import SpilledTrees
from pytreerae.text.tree import Tree
from pytreerae.training.distributed.group import ProcessGroup

_Row = TypeVar("_Row")
_Model = TypeVar("_Model")
_Records = list[dict[str, Any]]
_QUOTED_CHARACTERS = 40
_CHARACTERS_A_WORD = 5
_WORDS_A_VECTOR = 16  # so that a part of short lines makes at most 2,048 vectors


@dataclass
class TreeReader:
    """How a command's inputs are to be read. The parser is opened only if some input is text.

    An input of sentences is CoNLL-U, a table, or one sentence a line. Every method raises
    `InputError` for one that is broken, or that is text when there is no parser.

    Attributes:
        parser: The path of the parser, if there is one.
        jobs: The parser's threads or processes. By default there is one for each core.
        cache: Whether UDPipe's parses are cached.
        encoding: That of the inputs, if it is not UTF-8.
        skip_invalid: Whether a broken sentence reads as a blank.
        progress: Whether parsing shows a bar.
        is_parser_named: Whether the user named the parser. If not, a model's own replaces it.
        text_column: The column that holds a table's sentences, if it is not `text`.
        as_lines: Whether each line is one sentence, whatever an input looks like.
        label_column: The column that holds the labels of pairs, if it is not `label`; "" for none.
        group: The processes that take the sentences in turn.
    """

    parser: PathLike | None = None
    jobs: int | None = None
    cache: bool = True
    encoding: str | None = None
    skip_invalid: bool = False
    progress: bool = False
    is_parser_named: bool = False
    text_column: str | None = None
    as_lines: bool = False
    label_column: str | None = None
    group: ProcessGroup = field(default_factory=ProcessGroup)

    def shared_by(self, group: ProcessGroup) -> TreeReader:
        """A reader that gives each rank of the group its share."""
        return replace(
            self,
            jobs=self.jobs or group.cores(),
            progress=self.progress and group.leads,
            group=group,
        )

    def unshared(self) -> TreeReader:
        """A reader that gives this rank everything."""
        return replace(self, group=ProcessGroup())

    def share(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        """This rank's share of any rows."""
        return itertools.islice(rows, self.group.rank, None, self.group.size)

    def load(self, path: PathLike, kind: type[_Model]) -> _Model:
        """Opens a model of the class `kind`. The parser that it carries then reads the text."""
        model = load_as(path, kind)
        carried = parser_in(model)
        if carried and not self.is_parser_named:
            self._parser = carried.with_jobs(self.jobs)
        return model

    def parser_to_carry(self) -> Parser | None:
        """The parser for a new model. Trees need none, so one that cannot be opened is no error."""
        try:
            return None if self._parser is None else public_parser(self._parser)
        except InputError as error:
            if self.is_parser_named:
                warn(f"{error}; the model will carry no parser")
            return None

    def parser_in_use(self) -> TextParser | None:
        """The parser, if some text has needed it or a model has brought it."""
        parser: TextParser | None = vars(self).get("_parser")
        return parser

    def texts(self, path: PathLike, records: _Records | None = None) -> Iterator[str]:
        """Each sentence as written, however long, with no parser. Every rank gets them all.

        If the input is a table, the values of each row are appended to any `records` on the way.
        """
        return _texts_of(self._open(path), records)

    def records(self, path: PathLike) -> Iterator[dict[str, Any]]:
        """The values of the row of each of `texts`, by name. The table needs no column of text."""
        rows = self._open(path).records(needs_text=self.text_column is not None)
        return map(FullRow.by_name, rows)

    def sentences(self, path: PathLike, is_raw: bool = True) -> Iterator[str]:
        """What `texts` gives, refusing by its line any that is too long for a model.

        Unless the text `is_raw`, only spaces are sure to part its words.
        """
        for line, text in self._open(path).numbered_texts():
            check_length(path, line, text, is_raw)
            yield text

    def parts(self, path: PathLike) -> Iterator[Corpus]:
        """This rank's trees, in parts of bounded size. Each line that is typed is a part."""
        part_size = 1 if is_typed(path) else PART_SIZE
        return map(corpus_of, self._scan(path, part_size, self._turns()))

    def batches(
        self, path: PathLike, reads_trees: bool, records: _Records | None = None
    ) -> Iterator[Sentences]:
        """This rank's sentences for an encoder, of any length, in parts as `parts` makes them.

        Unless the encoder `reads_trees`, no parser is opened. `texts` explains `records`.
        """
        part_size = 1 if is_typed(path) else PART_SIZE
        file = self._open(path)
        if file.holds_trees:
            return (Sentences(trees=part) for part in self._turns().of_trees(file, part_size))
        texts = self.share(_texts_of(file, records))
        if not reads_trees:
            return (Sentences(texts=part) for part in _in_parts(texts, part_size))
        if file.is_blank:  # which needs no parser
            return iter([Sentences(trees=columns_of(Tree() for _ in texts))])
        return self._parser_for(path).scan_sentences(
            path, texts, skip_invalid=self.skip_invalid, progress=self.progress, part_size=part_size
        )

    def trees(self, path: PathLike) -> Iterator[Tree]:
        """This rank's trees, one at a time."""
        return itertools.chain.from_iterable(self.parts(path))

    def split(self, path: PathLike) -> Iterator[Corpus]:
        """What `parts` gives, for running text. No sentence runs on from one row of a table."""
        parser = self._parser_for(path)
        file = self._open(path)
        lines = file.texts()
        if file.is_table:
            lines = (line for text in lines for line in (text, ""))
        sentences = enumerate(parser.split(lines), 1)
        return map(corpus_of, self._parsed(path, sentences, PART_SIZE, self._turns()))

    def whole(self, paths: Iterable[PathLike]) -> Corpus:
        """This rank's trees of several inputs, in memory."""
        return self._counted(paths)[0]

    def spilled(self, paths: Iterable[PathLike]) -> SpilledTrees:
        """This rank's trees of several inputs, kept on disk."""
        turns = self._turns(in_step=True)
        part_size = 8 * PART_SIZE
        return SpilledTrees(part for path in paths for part in self._scan(path, part_size, turns))

    def aligned(self, paths: Sequence[PathLike]) -> list[Corpus]:
        """This rank's trees of each input. Inputs that are not equally long are refused."""
        corpora = []
        counts = []
        for path in paths:
            corpus, count = self._counted([path])
            corpora.append(corpus)
            counts.append(count)
            if count != counts[0]:
                cause = f"{count:,} here and {counts[0]:,} in {os.fspath(paths[0])}"
                raise InputError(path, None, f"the sentence counts differ: {cause}")
        return corpora

    def parse(self, texts: Iterable[str], source: PathLike) -> Corpus:
        """A tree for each text, each distinct one parsed once. `source` names them in errors."""
        distinct = Strings.of(texts)
        parser = self._parser_for(source)
        try:
            (trees,) = parser.scan(
                source, distinct.names, skip_invalid=self.skip_invalid, progress=self.progress
            )
        except InputError as error:
            if error.line is None:
                raise
            # The parser counted the distinct texts, which are not the source's lines.
            opening = distinct.names[error.line - 1][:_QUOTED_CHARACTERS]
            raise InputError(source, None, f"at {opening!r}: {error.cause}") from None
        return corpus_of(trees.take(distinct.ids))

    def table(
        self,
        path: PathLike,
        columns: Sequence[str],
        may_be_cut: Collection[str] = (),
        keep_empty: bool = False,
        any_length: bool = False,
    ) -> Iterator[TableRow]:
        """This rank's rows of a table. `scan_table` explains the arguments."""
        rows = scan_table(
            path,
            columns,
            may_be_cut=may_be_cut,
            encoding=self.encoding,
            skip_invalid=self.skip_invalid,
            keep_empty=keep_empty,
            any_length=any_length,
        )
        return self.share(rows)

    def pairs(self, path: PathLike) -> list[LabelledPair]:
        """The like and unlike pairs of a table, as text. Every rank gets them all."""
        return read_pairs(path, self.encoding, self.skip_invalid, self.label_column)

    def dialogue(self, path: PathLike) -> tuple[Corpus, Corpus]:
        """This rank's trees of the columns `prompt` and `response` of a table."""
        rows = self.table(path, ["prompt", "response"])
        turns = self.parse((cell for row in rows for cell in row.cells), path)
        return turns[::2], turns[1::2]

    def treebank(self, paths: Iterable[PathLike]) -> Corpus:
        """This rank's trees of files that must be CoNLL-U."""
        parts = [part for path in paths for part in self._scan_treebank(path, None)]
        return corpus_of(Columns.concatenate(parts))[self.group.rank :: self.group.size]

    def evaluate(self, path: PathLike) -> ParseEvaluation:
        """Scores the parser on a treebank. Raises UsageError if there is no parser."""
        if self._parser is None:
            raise UsageError(f"name the parser to evaluate by {argument('parser')}")
        parts = self._scan_treebank(path, PART_SIZE)
        return public_parser(self._parser).evaluate(
            tree for part in parts for tree in corpus_of(part)
        )

    @cached_property
    def _parser(self) -> TextParser | None:
        if self.parser is None:
            return None
        return TextParser.open(self.parser, jobs=self.jobs, cache=self.cache)

    def _parser_for(self, path: PathLike) -> TextParser:
        if self._parser is None:
            cause = "this is text, not CoNLL-U, so it needs a parser"
            remedy = f"pass one as {argument('parser')}, or set PYTREERAE_PARSER"
            raise InputError(path, None, f"{cause}; {remedy}")
        return self._parser

    def _open(self, path: PathLike) -> SentenceFile:
        return SentenceFile(
            path,
            encoding=self.encoding,
            skip_invalid=self.skip_invalid,
            text_column=self.text_column,
            as_lines=self.as_lines,
        )

    def _turns(self, in_step: bool = False) -> Turns:
        return Turns(self.group, in_step)

    def _counted(self, paths: Iterable[PathLike]) -> tuple[Corpus, int]:
        """This rank's trees, and the number of all."""
        turns = self._turns(in_step=True)
        part_size = None if self.group.size == 1 else 32 * PART_SIZE
        parts = [part for path in paths for part in self._scan(path, part_size, turns)]
        return corpus_of(Columns.concatenate(parts)), turns.count

    def _scan_treebank(self, path: PathLike, part_size: int | None) -> Iterator[Columns]:
        blocks = read_blocks(path, self.encoding, self.skip_invalid)
        return scan_conllu(path, blocks, self.skip_invalid, part_size)

    def _scan(self, path: PathLike, part_size: int | None, turns: Turns) -> Iterator[Columns]:
        file = self._open(path)
        if file.holds_trees:
            return turns.of_trees(file, part_size)
        if file.is_blank:  # which needs no parser
            return iter([turns.of_part(columns_of(Tree() for _ in file.texts()))])
        return self._parsed(path, file.numbered_texts(), part_size, turns)

    def _parsed(
        self,
        path: PathLike,
        numbered_texts: Iterable[tuple[int, str]],
        part_size: int | None,
        turns: Turns,
    ) -> Iterator[Columns]:
        """The trees of this rank's texts.

        The parser names a text by its place, so it gets a blank for every other line of the file:
        those of other ranks, a table's header, and the later lines of a cell.
        """
        is_wanted = collections.deque[bool]()  # for each line whose tree has not come yet

        def lines() -> Iterator[str]:
            next_line = 1
            for line, text in numbered_texts:
                is_wanted.extend([False] * (line - next_line))
                yield from [""] * (line - next_line)
                next_line = line + 1
                is_mine = turns.takes_next()
                is_wanted.append(is_mine)
                yield text if is_mine else ""

        def wanted_of(part: Columns) -> Columns:
            kept = [is_wanted.popleft() for _ in range(len(part.lengths))]
            return part if all(kept) else part.take(np.flatnonzero(kept))

        parts = self._parser_for(path).scan(
            path,
            lines(),
            skip_invalid=self.skip_invalid,
            progress=self.progress,
            part_size=part_size,
        )
        return map(wanted_of, parts)


def _texts_of(file: SentenceFile, records: _Records | None) -> Iterator[str]:
    if records is None or not file.is_table:
        yield from file.texts()
        return
    for row in file.records(needs_text=True):
        records.append(row.by_name())
        yield "".join(row.cells)


def _in_parts(texts: Iterable[str], part_size: int) -> Iterator[list[str]]:
    """In lists of about that many words. Each text's vector counts as some too."""
    part = []
    words = 0
    for text in texts:
        part.append(text)
        words += _WORDS_A_VECTOR + len(text) // _CHARACTERS_A_WORD
        if words >= part_size:
            yield part
            part = []
            words = 0
    if part:
        yield part
