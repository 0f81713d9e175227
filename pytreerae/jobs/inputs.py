"""Trees from any input: CoNLL-U as it is, text through the parser."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from pytreerae.api.loading import load_as
from pytreerae.api.parser import Parser
from pytreerae.errors import InputError, UsageError, argument, warn
from pytreerae.formats.conllu import is_conllu, scan_conllu
from pytreerae.formats.decoding import read_blocks
from pytreerae.formats.lines import check_length, scan_lines
from pytreerae.formats.source import PathLike, is_typed
from pytreerae.formats.table import TableRow, scan_table
from pytreerae.lazy import cached_property
from pytreerae.text.attachment import ParseEvaluation
from pytreerae.text.corpus import PART_SIZE, Columns, Corpus, Strings, columns_of, corpus_of
from pytreerae.text.spilled_trees import SpilledTrees
from pytreerae.text.tree import Tree
from pytreerae.training.distributed.group import ProcessGroup

_Row = TypeVar("_Row")
_Model = TypeVar("_Model")
_CONLLU_NAME = re.compile(r"\.conllu(\.(gz|bz2|xz|zst))?$", re.I)


@dataclass
class TreeReader:
    """How inputs are to be read. The parser is opened only if some input is text."""

    parser: PathLike | None = None
    jobs: int | None = None
    cache: bool = True
    encoding: str | None = None
    skip_invalid: bool = False
    progress: bool = False
    is_parser_named: bool = False  # and not just the default, which a model's own parser replaces
    group: ProcessGroup = field(default_factory=ProcessGroup)  # its ranks take sentences in turn

    def shared_by(self, group: ProcessGroup) -> TreeReader:
        jobs, progress = self.jobs or group.cores(), self.progress and group.leads
        return replace(self, jobs=jobs, progress=progress, group=group)

    def unshared(self) -> TreeReader:
        return replace(self, group=ProcessGroup())

    def share(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        return itertools.islice(rows, self.group.rank, None, self.group.size)

    def load(self, path: PathLike, kind: type[_Model]) -> _Model:
        """A model, whose own parser then reads the text."""
        model = load_as(path, kind)
        if (parser := getattr(model, "_parser", None)) and not self.is_parser_named:
            self._parser = parser._with_jobs(self.jobs)
        return model

    def parser_to_carry(self) -> Parser | None:
        """Trees need none, so then one that cannot be opened stops nothing."""
        try:
            return self._parser
        except InputError as error:
            if self.is_parser_named:
                warn(f"{error}; the model will carry no parser")
            return None

    def treebank(self, paths: Iterable[PathLike]) -> Corpus:
        """This rank's sentences of files that must be CoNLL-U."""
        parts = [columns for path in paths for columns in self._scan_trees(path, None)]
        return corpus_of(Columns.concatenate(parts))[self.group.rank :: self.group.size]

    def evaluate(self, path: PathLike) -> ParseEvaluation:
        """The parser, on a treebank."""
        if self._parser is None:
            raise UsageError(f"name the parser to evaluate by {argument('parser')}")
        parts = self._scan_trees(path, PART_SIZE)
        return self._parser.evaluate(tree for part in parts for tree in corpus_of(part))

    def whole(self, paths: Iterable[PathLike]) -> Corpus:
        return self._counted(paths)[0]

    def spilled(self, paths: Iterable[PathLike]) -> SpilledTrees:
        """The same, kept on disk."""
        turns = self._turns()
        size = 8 * PART_SIZE
        return SpilledTrees(part for path in paths for part in self._scan(path, size, turns))

    def _counted(self, paths: Iterable[PathLike]) -> tuple[Corpus, int]:
        """This rank's sentences, and the number of all."""
        turns = self._turns()
        part_size = None if self.group.size == 1 else 32 * PART_SIZE
        parts = [columns for path in paths for columns in self._scan(path, part_size, turns)]
        return corpus_of(Columns.concatenate(parts)), turns.count

    def parts(self, path: PathLike) -> Iterator[Corpus]:
        """This rank's sentences, in parts of bounded size. Each line that is typed is a part."""
        return map(corpus_of, self._scan(path, 1 if is_typed(path) else PART_SIZE, self._turns()))

    def trees(self, path: PathLike) -> Iterator[Tree]:
        return itertools.chain.from_iterable(self.parts(path))

    def split(self, path: PathLike) -> Iterator[Corpus]:
        """The same, of running text."""
        sentences = self._parser_for(path).split(self.texts(path))
        return map(corpus_of, self._parsed(path, sentences, PART_SIZE, self._turns()))

    def parse(self, texts: Iterable[str], source: PathLike) -> Corpus:
        """A tree for each text, each distinct one parsed once. `source` names them in errors."""
        distinct = Strings.of(texts)
        scan = self._parser_for(source)._scan
        (columns,) = scan(source, distinct.names, self.skip_invalid, self.progress, None)
        return corpus_of(columns.take(distinct.ids))

    def texts(self, path: PathLike) -> Iterator[str]:
        """Each sentence as written, with no parser."""
        is_trees, _, blocks = self._open(path)
        if not is_trees:
            return scan_lines(path, blocks)
        parts = scan_conllu(path, blocks, self.skip_invalid, PART_SIZE)
        return (tree.text for part in parts for tree in corpus_of(part))

    def sentences(self, path: PathLike) -> Iterator[str]:
        """The same, refusing by its line any that is too long for a model."""
        for number, text in enumerate(self.texts(path), 1):
            check_length(path, number, text)
            yield text

    def table(
        self,
        path: PathLike,
        columns: Sequence[str],
        may_be_cut: Collection[str] = (),
        keep_empty: bool = False,
    ) -> Iterator[TableRow]:
        reading = may_be_cut, self.encoding, self.skip_invalid
        return self.share(scan_table(path, columns, *reading, keep_empty=keep_empty))

    def aligned(self, paths: Sequence[PathLike]) -> list[Corpus]:
        counted = [self._counted([path]) for path in paths]
        for path, (_, count) in zip(paths, counted, strict=True):
            if count != counted[0][1]:
                cause = f"{count:,} here and {counted[0][1]:,} in {os.fspath(paths[0])}"
                raise InputError(path, None, f"the sentence counts differ: {cause}")
        return [corpus for corpus, _ in counted]

    def dialogue(self, path: PathLike) -> tuple[Corpus, Corpus]:
        """The columns `prompt` and `response` of a table."""
        rows = self.table(path, ["prompt", "response"])
        turns = self.parse((cell for row in rows for cell in row.cells), path)
        return turns[::2], turns[1::2]

    @cached_property
    def _parser(self) -> Parser | None:
        return (
            None if self.parser is None else Parser(self.parser, jobs=self.jobs, cache=self.cache)
        )

    def _parser_for(self, path: PathLike) -> Parser:
        if self._parser is None:
            remedy = f"pass one as {argument('parser')}, or set PYTREERAE_PARSER"
            raise InputError(
                path, None, f"this is text, not CoNLL-U, so it needs a parser; {remedy}"
            )
        return self._parser

    def _scan_trees(self, path: PathLike, part_size: int | None) -> Iterator[Columns]:
        blocks = read_blocks(path, self.encoding, self.skip_invalid)
        return scan_conllu(path, blocks, self.skip_invalid, part_size)

    def _open(self, path: PathLike) -> tuple[bool, bool, Iterator[bytes]]:
        """Whether the input is CoNLL-U, whether it is all blank, and its blocks."""
        blocks = read_blocks(path, self.encoding, self.skip_invalid)
        start, typed = bytearray(), is_typed(path)
        for block in blocks:
            start += block
            if not (block.isspace() or (typed and block.startswith(b"#"))):
                break
        first = bytes(start)
        is_trees = bool(is_conllu(first) or _CONLLU_NAME.search(os.fspath(path)))
        return is_trees, not first.strip(), itertools.chain([first], blocks)

    def _scan(self, path: PathLike, part_size: int | None, turns: _Turns) -> Iterator[Columns]:
        is_trees, is_blank, blocks = self._open(path)
        if is_trees:
            turn = (turns.rank - turns.count) % turns.ranks, turns.ranks
            return map(turns.of_part, scan_conllu(path, blocks, self.skip_invalid, part_size, turn))
        if is_blank:
            return iter([turns.of_part(columns_of(Tree() for _ in scan_lines(path, blocks)))])
        return self._parsed(path, scan_lines(path, blocks), part_size, turns)

    def _turns(self) -> _Turns:
        return _Turns(self.group.rank, self.group.size)

    def _parsed(
        self, path: PathLike, texts: Iterable[str], part_size: int | None, turns: _Turns
    ) -> Iterator[Columns]:
        # Other ranks' lines go through as blanks, so that an error still names its line.
        numbered = enumerate(texts, turns.count)
        lines = (line * (number % turns.ranks == turns.rank) for number, line in numbered)
        parts = self._parser_for(path)._scan(
            path, lines, self.skip_invalid, self.progress, part_size
        )
        return map(turns.of_part, parts)


@dataclass
class _Turns:
    rank: int
    ranks: int
    count: int = 0  # of the sentences that have gone by

    def of_part(self, part: Columns) -> Columns:
        size = len(part.lengths)
        own = np.arange((self.rank - self.count) % self.ranks, size, self.ranks)
        self.count += size
        return part if self.ranks == 1 else part.take(own)
