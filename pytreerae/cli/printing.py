"""Results on standard output: UTF-8, and exactly one line for each."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import pytreerae as rae
from pytreerae.streams import visible

# What some reader of lines would break at, though a word may hold it.
_LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


class _Terminal(io.BufferedWriter):
    def write(self, content: Any) -> int:
        super().write(visible(bytes(content).decode(errors="replace")).encode())
        return len(content)


@contextlib.contextmanager
def guarded_output() -> Iterator[None]:
    """Gives `sys.stdout` a buffer, which takes all of a write or fails; the bare file may not.

    Only on a terminal are control characters spelled out.
    """
    if sys.stdout is not sys.__stdout__:  # the caller is catching it
        yield
        return
    descriptor = os.open(os.devnull, os.O_WRONLY) if sys.stdout is None else sys.stdout.fileno()
    file = os.fdopen(descriptor, "wb", 0, closefd=False)
    buffer = _Terminal(file) if file.isatty() else io.BufferedWriter(file)
    text = io.TextIOWrapper(buffer, encoding="utf-8", errors="replace")
    try:
        with contextlib.redirect_stdout(text):
            yield
    finally:
        with contextlib.suppress(OSError):  # a command that succeeded has flushed it
            text.close()


def print_lines(lines: Iterable[str]) -> None:
    """Prints each as exactly one line, at once."""
    text = "".join(map(_one_line, lines))
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def _one_line(line: str) -> str:
    """An exact sentence keeps all that a line of a file can hold."""
    is_exact = getattr(line, "method", "") == "exact"
    return (line.replace("\n", " ") if is_exact else _LINE_BREAKS.sub(" ", line)) + "\n"


def print_line(line: str) -> None:
    """Prints exactly one line, at once."""
    print_lines([line])


def columns(cells: Iterable[object]) -> str:
    """With tabs between. One within a cell becomes a space."""
    return "\t".join(str(cell).replace("\t", " ") for cell in cells)


def json_line(record: dict[str, Any]) -> str:
    """A record as JSON that no reader of lines would break."""
    text = json.dumps(record, ensure_ascii=False)
    return _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def as_text(sentence: rae.Decoded, tokens: bool) -> str:
    """A sentence as written, or as its `tokens` with spaces between."""
    return " ".join(word.replace(" ", "_") for word in sentence.tokens) if tokens else sentence


def as_record(sentence: rae.Decoded) -> dict[str, Any]:
    """All that is known of a sentence, for JSON."""
    record = {
        "text": sentence,
        "tokens": sentence.tokens,
        "heads": sentence.tree.heads,
        "relations": sentence.tree.relations,
        "distance": float(f"{sentence.distance:.4g}"),
        "confidence": round(sentence.confidence, 5),
    }
    if sentence.method:
        record |= {"method": sentence.method, "exact": sentence.exact}
    if not isinstance(sentence, rae.Paraphrase):
        return record
    scores = {name: round(score, 4) for name, score in sentence.scores.items()}
    return record | {"score": round(sentence.score, 4), "scores": scores, "edits": sentence.edits}


def print_choices(
    lists: Iterable[list[rae.Decoded]], name: str, tokens: bool, as_json: bool
) -> None:
    """A line for each list, with tabs between its sentences."""
    print_lines(
        json_line({name: list(map(as_record, sentences))})
        if as_json
        else columns(as_text(sentence, tokens) for sentence in sentences)
        for sentences in lists
    )


def print_sentences(sentences: Iterable[rae.Decoded], tokens: bool, as_json: bool) -> None:
    """A line for each sentence."""
    print_lines(json_line(as_record(s)) if as_json else as_text(s, tokens) for s in sentences)


def print_hits(
    hits: rae.Hits,
    as_json: bool,
    texts: list[rae.Decoded] | None = None,
    records: list[dict[str, Any]] | None = None,
) -> None:
    """On one line: the row and the score of each, with any of its texts and records."""
    line_of = _hits_as_json if as_json else _hits_as_columns
    print_line(line_of(hits, texts, records))


def _hits_as_json(
    hits: rae.Hits, texts: list[rae.Decoded] | None, records: list[dict[str, Any]] | None
) -> str:
    fields: dict[str, Any] = {"rows": hits.rows}
    fields["scores"] = [round(score, 6) for score in hits.scores]
    if texts is not None:
        fields["texts"] = texts
        fields["exact"] = [text.exact for text in texts]
    if records is not None:
        fields["records"] = records
    return json_line(fields)


def _hits_as_columns(
    hits: rae.Hits, texts: list[rae.Decoded] | None, records: list[dict[str, Any]] | None
) -> str:
    """For each hit: its row, its cosine, any text, and any cells."""
    cells: list[object] = []
    for place, row in enumerate(hits.rows):
        cells += [row, f"{hits.scores[place]:.4f}"]
        if texts is not None:
            cells.append(texts[place])
        if records is not None:
            cells += map(_as_cell, records[place].values())
    return columns(cells)


def _as_cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def print_table(rows: dict[str, Any]) -> None:
    """A line for each name and its value, in two columns."""
    width = max(map(len, rows))
    cells = {name: f"{value:,}" if type(value) is int else value for name, value in rows.items()}
    print_lines(f"{name:<{width}}  {cell}" for name, cell in cells.items())


def print_result(record: dict[str, Any], rows: dict[str, Any], as_json: bool) -> None:
    """The `record` as JSON, or else the `rows` as a table."""
    if as_json:
        print_line(json_line(record))
    else:
        print_table(rows)


def print_accuracy(result: rae.Accuracy, as_json: bool = False) -> None:
    """A classifier's scores, with the F1 of each label."""
    shares = {"accuracy": result.accuracy, "macro F1": result.macro_f1}
    shares |= {f"F1 of {name}": f1 for name, f1 in result.f1.items()}
    rows = {"rows": result.rows} | {name: f"{share:.2%}" for name, share in shares.items()}
    print_result(vars(result), rows, as_json)


def print_hypotheses(lists: list[list[rae.NBestEntry]], whole: bool, as_json: bool) -> None:
    """The best of each list, or with `whole`, every entry."""
    from pytreerae.formats.nbest import format_entry

    if as_json:
        shown = (entries if whole else entries[:1] for entries in lists)
        print_lines(json_line({"hypotheses": list(map(vars, entries))}) for entries in shown)
    elif whole:
        print_lines(format_entry(entry) for entries in lists for entry in entries)
    else:
        print_lines(entries[0].text if entries else "" for entries in lists)
