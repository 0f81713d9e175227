"""Paraphrasing a file of sentences, or a column of a table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pytreerae.api.loading import load_as
from pytreerae.api.rctm import RCTM
from pytreerae.api.tree_rae import TreeRAE
from pytreerae.arrays import in_lists
from pytreerae.formats.output import open_output
from pytreerae.formats.whole_rows import scan_whole_rows
from pytreerae.jobs.inputs import TreeReader
from pytreerae.progress import say
from pytreerae.tasks.paraphrase.request import Paraphrase
from pytreerae.text.corpus import Corpus
from pytreerae.text.decoded import Decoded

_PART_ROWS = 1024
_FORMULA_SIGNS = ("=", "+", "-", "@")


class _Paraphrasing:
    """Counts the sentences that get nothing."""

    def __init__(self, model: TreeRAE, reader: TreeReader, options: dict[str, Any]) -> None:
        self._model, self._reader, self._options = model, reader, options
        self._asked = self._unanswered = 0

    def of(self, trees: Corpus) -> list[list[Decoded]]:
        # The reader has opened a parser only if there was text, or if the model carries one.
        model = self._model._reading_with(vars(self._reader).get("_parser"))
        lists = model.paraphrase(trees, **self._options)
        for length, found in zip(trees._columns.lengths.tolist(), lists, strict=True):
            is_copy = found and isinstance(found[0], Paraphrase) and not found[0].edits
            self._asked += length > 0
            self._unanswered += length > 0 and bool(not found or is_copy)
        return lists

    def report(self, unit: str) -> None:
        if counts := self._reader.group.collect((self._unanswered, self._asked)):
            unanswered, asked = map(sum, zip(*counts, strict=True))
            say(f"{unanswered:,} of {asked:,} {unit} got no paraphrase")


def paraphrase_file(
    model: TreeRAE,
    reader: TreeReader,
    path: str,
    like: str | None,
    rescorer: str | None,
    **options: Any,
) -> Iterator[list[list[Decoded]]]:
    options["like"] = None if like is None else reader.parse([like], "--like")[0]
    options["rescorer"] = None if rescorer is None else load_as(rescorer, RCTM)
    work = _Paraphrasing(model, reader, options)
    yield from map(list, reader.group.merged(map(work.of, reader.parts(path))))
    work.report("lines")


def augment_table(
    model: TreeRAE, reader: TreeReader, path: str, output: str, text_column: str, **options: Any
) -> None:
    work = _Paraphrasing(model, reader, options)
    rows = scan_whole_rows(path, text_column, output, reader.encoding, reader.skip_invalid)
    with open_output(output) as file:
        for part in in_lists(rows, _PART_ROWS):
            lists = work.of(reader.parse((row.text for row in part), path))
            for row, found in zip(part, lists, strict=True):
                # A spreadsheet would run a cell that has come to open with one of these.
                texts = [
                    t for t in found if not t.startswith(_FORMULA_SIGNS) or t[0] == row.text[0]
                ]
                file.write("".join(map(row.written, [None, *texts])).encode())
    work.report("rows")
