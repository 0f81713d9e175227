"""N-best lists: Moses, cdec, Marian and fairseq in, Moses out."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pytreerae.errors import InputError
from pytreerae.formats.decoding import report_skipped
from pytreerae.formats.lines import read_lines
from pytreerae.formats.source import PathLike

UNNAMED = "Features"  # for lists whose numbers have no names

_ID = re.compile(r"\ufeff?\s*([0-9]{1,18}) ?\|\|\|(?= |$)")
_BARS = re.compile(r"(?<= )\|\|\|(?= |$)")
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|nan)", re.I)
_ALIGNMENT = re.compile(r"(?:\d+-\d+\s*)+|WordScores=.*|(?:[\d.e-]+(?:,[\d.e-]+)+\s*)+")
_FAIRSEQ = re.compile(r"([HD])-([0-9]{1,18})\t([^\t]*)\t?(.*)")


@dataclass
class NBestEntry:
    """One hypothesis for source line `id`, which counts from 0."""

    id: int
    text: str
    features: dict[str, list[float]] = field(default_factory=dict)
    score: float | None = None
    extras: list[str] = field(default_factory=list)  # alignments and the like, as written


def read_nbest(
    path: PathLike, *, encoding: str | None = None, skip_invalid: bool = False
) -> list[NBestEntry]:
    """The entries by id, and in the file's order within an id. Repeats are kept."""
    lines = read_lines(path, encoding=encoding, skip_invalid=skip_invalid)
    is_fairseq = any(map(_FAIRSEQ.match, lines)) and not any(map(_ID.match, lines))
    entries = (
        _fairseq_entries(path, lines) if is_fairseq else _moses_entries(path, lines, skip_invalid)
    )
    return sorted(entries, key=lambda entry: entry.id)


def format_entry(entry: NBestEntry) -> str:
    features = " ".join(
        f"{name}= {' '.join(f'{value:.7g}' for value in values)}"
        for name, values in entry.features.items()
    )
    fields = [str(entry.id), entry.text, features, f"{entry.score or 0:.7g}", *entry.extras]
    return " ||| ".join(fields)


def _moses_entries(path: PathLike, lines: list[str], skip_invalid: bool) -> Iterator[NBestEntry]:
    had_features = had_score = False
    faults = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry, has_features = _moses_entry(line)
            if had_features > has_features or had_score > (entry.score is not None):
                raise ValueError("the features or the score that earlier lines have are missing")
        except ValueError as error:
            faults.append((number, str(error)))
            if not skip_invalid:
                raise InputError(
                    path, number, f"{error}; mend it, or pass --skip-invalid"
                ) from None
            continue
        had_features, had_score = has_features, entry.score is not None
        yield entry
    if faults:
        report_skipped(path, len(faults), *faults[0])


def _moses_entry(line: str) -> tuple[NBestEntry, bool]:
    """The entry, and whether it has a field of features, which may be empty."""
    if not (start := _ID.match(line)):
        raise ValueError("no sentence number before ' ||| '")
    fields = _BARS.split(line[start.end() :])
    trimmed = [text.strip(" \t") for text in fields]
    entry, end, has_features = NBestEntry(int(start[1]), ""), len(fields), False
    for index in range(1, len(fields)):
        has_score = index + 1 < len(fields) and bool(_NUMBER.fullmatch(trimmed[index + 1]))
        is_last = not any(trimmed[index + 1 :])
        if is_last and _NUMBER.fullmatch(trimmed[index]):
            entry.score, end = _finite(trimmed[index]), index
            break
        features = _features(trimmed[index])
        if features is not None and (
            has_score or (is_last and features and UNNAMED not in features)
        ):
            entry.features, end, has_features = features, index, True
            entry.score = _finite(trimmed[index + 1]) if has_score else None
            entry.extras = [text for text in trimmed[index + 2 :] if text]
            break
    if not has_features and any(set(_features(text) or ()) - {UNNAMED} for text in trimmed[1:end]):
        raise ValueError("the field after the features is not a score")
    while end > 1 and (not trimmed[end - 1] or _ALIGNMENT.fullmatch(trimmed[end - 1])):
        end -= 1
        entry.extras[:0] = filter(None, trimmed[end : end + 1])
    entry.text = "|||".join(fields[:end]).strip(" \t")
    return entry, has_features


def _features(text: str) -> dict[str, list[float]] | None:
    """None if the field is anything else."""
    features: dict[str, list[float]] = {}
    name = UNNAMED
    for token in text.split():
        if token.endswith(("=", ":")):
            name = token[:-1]
            features.setdefault(name, [])
            continue
        if "=" in token:
            name, _, token = token.rpartition("=")
        if not _NUMBER.fullmatch(token):
            return None
        features.setdefault(name, []).append(_finite(token))
    return features if all(features.values()) and "WordScores" not in features else None


def _finite(text: str) -> float:
    if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text)):
        raise ValueError(f"{text!r} is not a finite number")
    return value


def _fairseq_entries(path: PathLike, lines: list[str]) -> list[NBestEntry]:
    entries: list[NBestEntry] = []
    for number, line in enumerate(lines, 1):
        if not (match := _FAIRSEQ.match(line)):
            continue
        try:
            entry = NBestEntry(int(match[2]), match[4].strip(" \t"), score=_finite(match[3]))
        except ValueError as error:
            raise InputError(path, number, str(error)) from None
        # A detokenised line replaces the hypothesis just before it.
        if match[1] == "D" and lines[number - 2].startswith(f"H-{match[2]}\t") and entries:
            entries.pop()
        entries.append(entry)
    return entries
