"""An input of sentences: CoNLL-U, a table with a column of text, or one sentence a line."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator

from pytreerae.errors import InputError, warn
from pytreerae.formats.binary_tables import binary_table
from pytreerae.formats.conllu import is_conllu, scan_conllu
from pytreerae.formats.decoding import read_blocks
from pytreerae.formats.lines import scan_lines, scan_table_lines
from pytreerae.formats.source import PathLike, is_typed
from pytreerae.formats.table import FullRow, TableSource, table_records, table_texts
from pytreerae.formats.table_signs import is_table
from pytreerae.text.corpus import PART_SIZE, Columns, corpus_of

_CONLLU_NAME = re.compile(r"\.conllu(\.(gz|bz2|xz|zst))?$", re.I)


class SentenceFile:
    """Reads just enough of an input to tell its format. Its sentences can then be read once.

    Args:
        path: The input.
        encoding: Its encoding, if it is not UTF-8.
        skip_invalid: Whether a broken sentence reads as a blank.
        text_column: The column of a table that holds the sentences, if it is not `text`.
        as_lines: Whether each line is one sentence, whatever the input looks like.

    Attributes:
        holds_trees: Whether it is CoNLL-U.
        is_blank: Whether it holds only white space.
        is_table: Whether it is a table.

    Raises:
        InputError: It cannot be read, or is not text.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        encoding: str | None = None,
        skip_invalid: bool = False,
        text_column: str | None = None,
        as_lines: bool = False,
    ) -> None:
        self._binary_table = None if as_lines else binary_table(path)
        blocks = iter([]) if self._binary_table else read_blocks(path, encoding, skip_invalid)
        start = _start_of(blocks, is_typed(path))
        self.path = path
        self._blocks = itertools.chain([start], blocks)
        self.encoding = encoding
        self.skip_invalid = skip_invalid
        self._text_column = text_column or "text"
        self.is_blank = not start.strip() and not self._binary_table
        is_named_conllu = _CONLLU_NAME.search(os.fspath(path)) is not None
        self.holds_trees = not as_lines and (is_named_conllu or is_conllu(start))
        self.is_table = self._binary_table is not None
        is_told = self.is_table or as_lines or self.holds_trees or self.is_blank
        if is_told or (is_typed(path) and not text_column):
            return
        self.is_table = is_table(path, start, text_column)
        if not self.is_table and self._text_column != "text":
            cause = f"there is no header with {text_column!r}, so each line is read as one text"
            warn(str(InputError(path, None, cause)))

    def trees(self, part_size: int | None) -> Iterator[Columns]:
        """The trees of CoNLL-U, as `scan_conllu` gives them."""
        return scan_conllu(self.path, self._blocks, self.skip_invalid, part_size)

    def numbered_texts(self) -> Iterator[tuple[int, str]]:
        """Each sentence as written, after the line that it starts on; in CoNLL-U, its number."""
        if self.is_table:
            return table_texts(self.path, self._table_source(), self._text_column)
        if self.holds_trees:
            trees = (tree for part in self.trees(PART_SIZE) for tree in corpus_of(part))
            return enumerate((tree.text for tree in trees), 1)
        return enumerate(scan_lines(self.path, self._blocks), 1)

    def texts(self) -> Iterator[str]:
        """Each sentence as written."""
        return (text for _, text in self.numbered_texts())

    def records(self, needs_text: bool) -> Iterator[FullRow]:
        """A row for each sentence. An input that is no table has the one column `text`.

        Unless it `needs_text`, a table may lack its column of sentences.
        """
        if self.is_table:
            return table_records(self.path, self._table_source(), self._text_column, needs_text)
        return (FullRow(line, [text], ["text"], [text]) for line, text in self.numbered_texts())

    def _table_source(self) -> TableSource:
        return self._binary_table or scan_table_lines(self.path, self._blocks)


def _start_of(blocks: Iterator[bytes], are_typed: bool) -> bytes:
    """The blocks up to the first that can show the format. Each typed line is a block."""
    start = bytearray()
    for block in blocks:
        start += block
        if not (block.isspace() or (are_typed and block.startswith(b"#"))):
            break
    return bytes(start)
