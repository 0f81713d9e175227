"""The rows of a table with all their cells, to be written again with one cell changed."""

from __future__ import annotations

import csv
import functools
import io
import itertools
import json
import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pytreerae.errors import InputError, UsageError
from pytreerae.formats import delimited, records
from pytreerae.formats.columns import place_of, places_of
from pytreerae.formats.lines import rows_of
from pytreerae.formats.source import PathLike
from pytreerae.formats.table import TableRow, table_rows

_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.(gz|bz2|xz|zst))?$", re.I)
_MEMBER = re.compile(r'[\s\ufeff]*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')


class WholeRow(NamedTuple):
    text: str
    written: Callable[[str | None], str]  # with another text, or as it is; with its line end


def scan_whole_rows(
    path: PathLike, column: str, output: PathLike, encoding: str | None, skip_invalid: bool
) -> Iterator[WholeRow]:
    """A header is a row with no text. The form stays, but the output's name chooses CSV or TSV."""
    lines = (line.replace("\r", " ") for line in rows_of(path, encoding, skip_invalid))
    sample = list(itertools.islice(lines, delimited.SAMPLE_LINES))
    own, again = itertools.tee(itertools.chain(sample, lines))
    texts = table_rows(path, own, [column])
    first = next(filter(str.strip, sample), "")
    is_json, name = records.JSON_START.match(first), delimited.TABLE_NAME.search(os.fspath(output))
    header = None if is_json else delimited.find_header(path, sample, [column])
    if header and places_of(column, header.names) and not _JSON_NAME.search(os.fspath(output)):
        delimiter = header.delimiter if header.delimiter != " " else "\t"
        if name and (name[1].lower() == "tsv") != (delimiter == "\t"):
            delimiter = "\t" if name[1].lower() == "tsv" else ","
        is_plain = delimiter == "\t" and not delimited.is_quoted(header, sample)
        write = functools.partial(
            _delimited,
            None if is_plain else delimiter,
            place_of(path, header.line, column, header.names) or 0,
        )
        yield WholeRow("", functools.partial(write, header.names))
        rows = delimited.rows_under(
            path, header, sample, itertools.islice(again, len(sample), None)
        )
        for row in texts:
            cells = next(cells for line, cells in rows if line == row.line)
            yield WholeRow(row.cells[0], functools.partial(write, cells))
    else:
        for row, line in _with_lines(texts, again):
            if name or bool(_JSON_NAME.search(os.fspath(output))) > bool(is_json):
                raise UsageError(
                    f"{output}: the rows keep the form of {path}; give the output its suffix"
                )
            form = functools.partial(_json, path, row.line, column) if is_json else _labelled
            yield WholeRow(row.cells[0], functools.partial(form, line))


def _with_lines(texts: Iterator[TableRow], lines: Iterator[str]) -> Iterator[tuple[TableRow, str]]:
    numbered = enumerate(lines, 1)
    for row in texts:
        yield row, next(line for number, line in numbered if number == row.line)


def _delimited(delimiter: str | None, place: int, cells: list[str], text: str | None) -> str:
    """With no delimiter, as TSV whose quotes are plain characters."""
    cells = cells if text is None else [*cells[:place], text, *cells[place + 1 :]]
    if delimiter is None:
        return "\t".join(cells) + "\n"
    csv.writer(line := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerow(cells)
    return line.getvalue()


def _labelled(line: str, text: str | None) -> str:
    """A line of fastText's, or a plain one."""
    labels = [f"__label__{label}" for label in records.FASTTEXT_LABEL.findall(line)]
    return (line if text is None else " ".join([*labels, text])) + "\n"


def _json(path: PathLike, number: int, column: str, line: str, text: str | None) -> str:
    """The other values keep their very spelling."""
    if text is None:
        return line + "\n"
    decoder, end, values = json.JSONDecoder(parse_int=str), 0, {}
    while member := _MEMBER.match(line, end):
        end = decoder.raw_decode(line, member.end())[1]
        values[json.loads(member[1])] = member.end(), end
    if (place := place_of(path, number, column, list(values))) is None:
        raise InputError(path, number, f"there is no {column!r}")
    start, end = list(values.values())[place]
    return f"{line[:start]}{json.dumps(text, ensure_ascii=False)}{line[end:]}\n"
