"""Paraphrasing a file of sentences, or a column of a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pytreerae.api.loading import load_as
from pytreerae.api.rctm import RCTM
from pytreerae.api.tree_rae import TreeRAE, reading_with
from pytreerae.arrays import in_lists
from pytreerae.errors import warn
from pytreerae.formats.output import open_output
from pytreerae.formats.whole_rows import WholeRow, scan_whole_rows
from pytreerae.jobs.inputs import TreeReader
from pytreerae.progress import say
from pytreerae.tasks.paraphrase.request import Paraphrase
from pytreerae.text.corpus import Corpus, columns_of
from pytreerae.text.decoded import Decoded

_PART_ROWS = 1024
_FORMULA_SIGNS = ("=", "+", "-", "@")
# A row with spans can use only the paraphrases that keep their words, so it asks for more.
_SPARE_PARAPHRASES = 8
_MOST_PARAPHRASES = 100


def paraphrase_file(
    model: TreeRAE,
    reader: TreeReader,
    path: str,
    like: str | None,
    rescorer: str | None,
    **options: Any,
) -> Iterator[list[list[Decoded]]]:
    """Paraphrases each sentence of an input, and at the end says how many got none.

    Args:
        model: The paraphraser.
        reader: How to read the input.
        path: The input.
        like: A sentence whose syntax to come nearer to.
        rescorer: The path of a translation model to rank by too.
        **options: For `TreeRAE.paraphrase`.

    Yields:
        For each part of the input, a list for each sentence. Only the leading rank gets them.
    """
    options["like"] = None if like is None else reader.parse([like], "--like")[0]
    options["rescorer"] = None if rescorer is None else load_as(rescorer, RCTM)
    tally = _Tally()

    def paraphrased(trees: Corpus) -> list[list[Decoded]]:
        lists = _paraphrases(model, reader, trees, options)
        for length, found in zip(columns_of(trees).lengths.tolist(), lists, strict=True):
            if length:
                tally.add(is_answered=bool(found) and not _is_copy(found[0]))
        return lists

    yield from map(list, reader.group.merged(map(paraphrased, reader.parts(path))))
    tally.report(reader, "lines")


def augment_table(
    model: TreeRAE, reader: TreeReader, path: str, output: str, n: int, **options: Any
) -> None:
    """Writes each row of a table, and then copies of it with its text reworded.

    Offsets in a row's other cells follow their words, or else that paraphrase is not used.

    Args:
        model: The paraphraser.
        reader: How to read the table.
        path: The table.
        output: The table to write.
        n: The most copies of a row.
        **options: For `TreeRAE.paraphrase`.
    """
    column = reader.text_column or "text"
    rows = scan_whole_rows(path, column, output, reader.encoding, reader.skip_invalid)
    tally = _Tally()
    held_back = 0  # rows whose every paraphrase would make an annotation untrue
    with open_output(output) as file:
        for part in in_lists(rows, _PART_ROWS):
            lists = _paraphrases_of_rows(model, reader, path, part, n, options)
            for row, found in zip(part, lists, strict=True):
                texts = [text for text in found if not _becomes_formula(row.text, text)]
                copies = list(filter(None, map(row.reworded, texts)))[:n]
                file.write("".join([row.as_read(), *copies]).encode())
                held_back += bool(texts) and not copies
                if row.text:
                    tally.add(is_answered=bool(copies))
    if held_back:
        warn(
            f"{held_back:,} row(s) got no paraphrase, since their other cells hold offsets "
            "that could not follow their words, or something for each token"
        )
    tally.report(reader, "rows")


def _paraphrases_of_rows(
    model: TreeRAE,
    reader: TreeReader,
    path: str,
    rows: Sequence[WholeRow],
    n: int,
    options: dict[str, Any],
) -> list[list[Decoded]]:
    n_with_spares = max(n, min(n + _SPARE_PARAPHRASES, _MOST_PARAPHRASES))
    counts = [n_with_spares if row.has_spans() else n for row in rows]
    lists: dict[int, list[Decoded]] = {}
    for count in sorted(set(counts)):
        places = [place for place, wanted in enumerate(counts) if wanted == count]
        trees = reader.parse((rows[place].text for place in places), path)
        found = _paraphrases(model, reader, trees, options | {"n": count})
        lists.update(zip(places, found, strict=True))
    return [lists[place] for place in range(len(rows))]


def _paraphrases(
    model: TreeRAE, reader: TreeReader, trees: Corpus, options: dict[str, Any]
) -> list[list[Decoded]]:
    return reading_with(model, reader.parser_in_use()).paraphrase(trees, **options)


def _is_copy(sentence: Decoded) -> bool:
    return isinstance(sentence, Paraphrase) and not sentence.edits


def _becomes_formula(text: str, paraphrase: str) -> bool:
    """Whether a spreadsheet would run the new cell, though it did not run the old one."""
    return paraphrase.startswith(_FORMULA_SIGNS) and paraphrase[0] != text[0]


class _Tally:
    """Counts the sentences that get no paraphrase."""

    def __init__(self) -> None:
        self._asked = 0
        self._unanswered = 0

    def add(self, is_answered: bool) -> None:
        self._asked += 1
        self._unanswered += not is_answered

    def report(self, reader: TreeReader, unit: str) -> None:
        counts = reader.group.collect((self._unanswered, self._asked))
        if counts:
            unanswered, asked = map(sum, zip(*counts, strict=True))
            say(f"{unanswered:,} of {asked:,} {unit} got no paraphrase")
